/* ncu's text: processes, their launches, and for each some tables between rules of dashes. */
#include "formats/counters/nvidia/ncu.h"

enum { VALUE_COLUMNS = 3 };

/* `[926] stream@node1` */
static bool read_process(struct slice line, struct slice *host)
{
	uint64_t pid;
	struct slice program;

	if (!slice_skip(&line, S("[")) || !slice_take_u64(&line, &pid) ||
	    !slice_skip(&line, S("] ")) || !slice_cut(&line, '@', &program))
		return false;
	*host = slice_trim(line);
	return host->len && !slice_has(*host, ' ') && !slice_has(program, ' ');
}

/* Takes the last of some parts with ", " between them. */
static bool take_last(struct slice *in, struct slice *part)
{
	for (size_t at = in->len; at >= 2; at--) {
		if (in->ptr[at - 2] == ',' && in->ptr[at - 1] == ' ') {
			*part = slice_from(*in, at);
			in->len = at - 2;
			return true;
		}
	}
	return false;
}

/* Drops ` (2, 1, 1)x(32, 1, 1)`. */
static struct slice without_sizes(struct slice title)
{
	size_t at = title.len;

	while (at && slice_has(S("0123456789, ()x"), title.ptr[at - 1]))
		at--;

	struct slice tail = slice_from(title, at);
	const char *start = slice_find(tail, S(" ("));

	return start && slice_find(tail, S(")x(")) ? slice_between(title.ptr, start) : title;
}

static bool read_launch_part(struct slice part, struct ncu_launch *launch)
{
	if (slice_skip(&part, S("Device ")))
		launch->device = part;
	else if (slice_skip(&part, S("Invocations ")) || slice_chop(&part, S(" invocations")) ||
		 slice_chop(&part, S(" invocation")))
		launch->invocations = part;
	else if (part.len == strlen("2024-Jul-13 20:34:21") && is_digit(*part.ptr) &&
		 slice_has(part, ':'))
		launch->time = part;
	else
		return word_among(part, S("Context *,Stream *,CC *,Block Size *,Grid Size *"));
	return true;
}

/* `  k(int) (2, 1, 1)x(32, 1, 1), Context 1, Stream 7, Device 0, CC 9.0` */
static bool read_launch(struct slice line, struct ncu_launch *launch)
{
	if (!slice_starts(line, S("  ")) ||
	    !((slice_find(line, S(", Context ")) && slice_find(line, S(", Stream "))) ||
	      (slice_find(line, S(", Device ")) && slice_find(line, S("nvocation")))))
		return false;

	struct slice rest = slice_trim(line);
	struct slice title = rest;

	for (struct slice part; take_last(&rest, &part) && read_launch_part(part, launch);)
		title = rest;
	launch->kernel = without_sizes(title);
	return true;
}

bool ncu_text_begins(struct slice line)
{
	struct slice host;

	return read_process(line, &host) || read_launch(line, &(struct ncu_launch){ 0 });
}

static void start_launch(struct ncu *n, struct ncu_launch *launch)
{
	AUTO_BUF id = { 0 };
	struct ncu_text *text = &n->text;

	if (!launch->invocations.len)
		buf_add_decimal(&id, text->launches++);
	launch->id = buf_slice(&id);
	launch->host = buf_slice(&text->host);
	ncu_start_launch(n, launch);
	counters_event(n->tool.writer, n->tool.index, &n->sample);
	text->in_launch = true;
	text->interrupted = false;
	text->columns = text->section.len = n->csv.launch.len = 0;
}

static bool is_rule(struct slice line)
{
	for (size_t i = 0; i < line.len; i++)
		if (line.ptr[i] != '-' && line.ptr[i] != ' ')
			return false;
	return slice_starts(line, S("  ")) && slice_find(line, S("- -"));
}

/* A rule opens a table, ends its header or closes it. */
static void take_rule(struct ncu_text *text, struct slice line)
{
	bool closes = text->columns && !text->after_header;
	struct slice rest = line;
	size_t count = 0;

	text->indent = (size_t)(slice_trim(line).ptr - line.ptr);
	for (struct slice dashes; word_next(&rest, &dashes); count++)
		if (count < NCU_TEXT_COLUMNS)
			text->ends[count] = (size_t)(slice_end(dashes) - line.ptr);
	text->columns =
		!closes && (count == VALUE_COLUMNS || count == NCU_TEXT_COLUMNS) ? count : 0;
	text->after_header = false;
}

/* The last cell takes the rest of the line. */
static struct slice cell_at(const struct ncu_text *text, struct slice line, size_t column)
{
	if (column + 1 < text->columns)
		line = slice_head(line, text->ends[column]);
	return slice_trim(slice_from(line, column ? text->ends[column - 1] : 0));
}

static bool row_fits(const struct ncu_text *text, struct slice line)
{
	if (line.len < text->ends[text->columns - 1])
		return false;
	for (size_t i = 0; i + 1 < text->columns; i++)
		if (line.ptr[text->ends[i]] != ' ')
			return false;
	return true;
}

static void take_row(struct ncu *n, struct slice line)
{
	struct ncu_text *text = &n->text;
	struct metric metric = { cell_at(text, line, 0), cell_at(text, line, 1) };

	if (!metric.name.len || (size_t)(metric.name.ptr - line.ptr) < text->indent)
		return;
	text->after_header = slice_eq(metric.name, S("Metric Name"));
	if (text->after_header)
		return;
	if (row_fits(text, line))
		ncu_line_value(n, buf_slice(&text->section), metric,
			       cell_at(text, line, text->columns - 1));
	else
		sink_warn(n->tool.sink,
			  "the row does not fit its table's columns; its value is not counted");
}

void ncu_text_take(struct ncu *n, struct slice line)
{
	struct ncu_text *text = &n->text;
	struct ncu_launch launch = { 0 };
	struct slice words = slice_trim(line);
	struct slice host;

	if (read_process(line, &host)) {
		gpu_header(&n->tool);
		buf_set(&text->host, host);
		text->in_launch = false;
		text->launches = 0;
		n->block++;
	} else if (read_launch(line, &launch)) {
		start_launch(n, &launch);
	} else if (!text->in_launch) {
		return;
	} else if (!words.len) {
		text->columns = 0;
	} else if (slice_skip(&words, S("Section: "))) {
		buf_set(&text->section, words);
		text->columns = 0;
		text->interrupted = false;
	} else if (is_rule(line) && !text->interrupted) {
		take_rule(text, line);
	} else if (text->columns) {
		take_row(n, line);
	} else if (!is_space(*line.ptr)) {
		/* Other output: a table below it is the tool's only if a section announces it. */
		text->interrupted = true;
	}
}

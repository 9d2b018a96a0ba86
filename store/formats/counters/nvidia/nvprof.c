/* nvprof's tables of metrics and events, as CSV or text. A kernel's value is its average. */
#include "formats/counters/nvidia/tool.h"
#include "formats/counters/plain_value.h"

enum { TEXT_STATISTICS = 3 }; /* Min, Max and Avg */

struct nvprof {
	struct gpu_tool tool;
	uint64_t block;
	bool csv, text;
	bool events; /* in the latest table, which one of metrics may follow in the same report */
	bool has_total, interrupted;
	size_t width, name_at, average_at;
	struct buf device, kernel;
	uint64_t number; /* of the kernel's sample, or 0 before its first value */
};

static bool is_csv_header(struct slice line)
{
	return slice_skip(&line, S("\"Device\",\"Kernel\",\"Invocations\",")) &&
	       word_among(line, S("\"Metric Name\"*,\"Event Name\"*"));
}

static bool is_text_header(struct slice line)
{
	line = slice_trim(line);
	return slice_skip(&line, S("Invocations ")) &&
	       word_among(slice_trim(line), S("Metric Name *,Event Name *")) &&
	       slice_find(line, S(" Avg"));
}

static bool is_opening(struct slice line)
{
	line = without_bom(line);
	return is_csv_header(line) || is_text_header(line);
}

static void take_header(struct nvprof *p, struct slice line)
{
	bool events = slice_find(line, S("Event Name"));

	p->block += events || !p->events;
	p->events = events;
	p->text = is_text_header(line);
	p->csv = !p->text && gpu_split(&p->tool, line, ',');
	p->has_total = slice_find(line, S("Total"));
	p->width = p->tool.row.cells.len;
	p->name_at = csv_row_find(&p->tool.row, events ? "Event Name" : "Metric Name");
	p->average_at = csv_row_find(&p->tool.row, "Avg");
	p->number = p->device.len = p->kernel.len = 0;
}

/* Takes a number in brackets from the end, as in `Low (1)` and `Tesla K80 (0)`. */
static struct slice take_bracketed(struct slice *text)
{
	size_t at = text->len;

	while (at && text->ptr[at - 1] != '(')
		at--;

	struct slice digits = slice_from(*text, at);

	if (!at || !slice_chop(&digits, S(")")) || !slice_is_u64(digits))
		return S("");
	*text = slice_trim(slice_head(*text, at - 1));
	return digits;
}

static void start_sample(struct nvprof *p, struct slice invocations)
{
	AUTO_BUF block = { 0 };
	struct gpu_tool *t = &p->tool;
	struct sample sample = gpu_line_sample(t);
	struct slice device = buf_slice(&p->device);

	p->number = sample.number = p->number ? p->number : sample.number;
	buf_add_decimal(&block, p->block);
	gpu_label(t, "block", buf_slice(&block));
	gpu_label(t, "gpu", take_bracketed(&device));
	gpu_label(t, "device", device);
	gpu_label(t, "kernel", buf_slice(&p->kernel));
	gpu_label(t, "invocations", invocations);
	gpu_sample(t, &sample);
}

static void write_value(struct nvprof *p, struct slice invocations, struct slice name,
			struct slice cell)
{
	struct slice word = cell;
	struct slice level = take_bracketed(&word);
	struct number_reading reading;
	enum cell_kind kind = number_read(level.len ? level : cell, '.', &reading);

	start_sample(p, invocations);
	if (kind == CELL_NUMBER)
		gpu_number(&p->tool, (struct metric){ name, reading.unit }, &reading.number);
	else if (kind == CELL_MISSING || word_among(cell, S("<*")))
		gpu_missing(&p->tool, (struct metric){ name }, cell);
	else
		gpu_refuse(&p->tool, (struct metric){ name }, cell);
}

static void follow(struct nvprof *p, struct buf *current, struct slice text)
{
	if (!slice_eq(buf_slice(current), text))
		p->number = 0;
	buf_set(current, text);
}

/* A row starts with its device: `"Tesla K80 (0)",`. */
static void take_csv_row(struct nvprof *p, struct slice line)
{
	const struct csv_row *row = &p->tool.row;
	struct slice rest = line;
	struct slice device;

	if (!slice_skip(&rest, S("\"")) || !slice_cut(&rest, '"', &device) ||
	    !slice_starts(rest, S(",")) || !take_bracketed(&device).len ||
	    !gpu_split(&p->tool, line, ','))
		return;
	if (row->cells.len != p->width) {
		plain_warn_ragged(p->tool.sink, p->width, row->cells.len);
		return;
	}
	follow(p, &p->device, csv_row_cell(row, 0));
	follow(p, &p->kernel, csv_row_cell(row, 1));
	write_value(p, csv_row_cell(row, 2), csv_row_cell(row, p->name_at),
		    csv_row_cell(row, p->average_at));
}

static struct slice take_last_word(struct slice *in)
{
	size_t at = in->len;

	while (at && !is_space(in->ptr[at - 1]))
		at--;

	struct slice word = slice_from(*in, at);

	*in = slice_trim(slice_head(*in, at));
	return word;
}

/* Takes a value from the end of a row of text; empty if there is none. */
static struct slice take_statistic(struct slice *in)
{
	const char *end = slice_end(*in);
	struct number_reading reading;
	bool level = take_bracketed(in).len;
	struct slice word = take_last_word(in);

	if (level)
		return word.len ? slice_between(word.ptr, end) : S("");
	if (word_among(word, S("<*")) || number_read(word, '.', &reading) != CELL_TEXT)
		return word;
	return S("");
}

/* `  3  ipc  Executed IPC  0.9  0.9  0.9`. Only metrics have a description. */
static bool take_text_row(struct nvprof *p, struct slice line)
{
	struct slice invocations;
	struct slice name;

	if (!slice_starts(line, S("  ")) || !word_next(&line, &invocations) ||
	    !slice_is_u64(invocations) || !word_next(&line, &name) || !is_word(*name.ptr) ||
	    is_digit(*name.ptr))
		return false;
	line = slice_trim(line);

	bool fits = !p->has_total || take_statistic(&line).len;
	struct slice average = take_statistic(&line);

	for (int i = 1; i < TEXT_STATISTICS; i++)
		fits = fits && take_statistic(&line).len;
	fits = fits && average.len && p->events == !line.len;
	if (fits && (!p->interrupted || slice_has(name, '_') || slice_eq(name, S("ipc"))))
		write_value(p, invocations, name, average);
	else if (!p->interrupted)
		sink_warn(p->tool.sink,
			  "the row does not fit its table's columns; its value is not counted");
	else
		return false;
	return true;
}

/* Returns whether the line is the table's. */
static bool take_text(struct nvprof *p, struct slice line)
{
	struct slice words = slice_trim(line);

	if (slice_skip(&words, S("Device \"")) && slice_chop(&words, S("\"")))
		follow(p, &p->device, words);
	else if (p->device.len && slice_skip(&words, S("Kernel: ")))
		follow(p, &p->kernel, words);
	else
		return p->kernel.len && take_text_row(p, line);
	return true;
}

static void take_line(void *state, struct slice line)
{
	struct nvprof *p = state;

	if (is_opening(line))
		take_header(p, line);
	else if (line_is_banner(line) && slice_find(line, S("== Profiling result")))
		p->csv = p->text = p->events = false;
	else if (p->csv)
		take_csv_row(p, line);
	else if (p->text)
		p->interrupted = !take_text(p, line);
}

static bool nvprof_owns(struct slice line)
{
	return word_among(line, S("\"*,  *,\t*,Device *"));
}

static void nvprof_release(void *state)
{
	struct nvprof *p = state;

	buf_release(&p->device);
	buf_release(&p->kernel);
}

static const struct gpu_format format = {
	.name = "nvprof",
	.state_bytes = sizeof(struct nvprof),
	.begins = is_opening,
	.owns = nvprof_owns,
	.take = take_line,
	.release = nvprof_release,
};

DEFINE_GPU_READER(nvprof_reader, format, "nvprof", "nvprof's metrics and events, as CSV or text");

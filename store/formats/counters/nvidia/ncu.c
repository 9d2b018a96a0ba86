#include "formats/counters/nvidia/ncu.h"

#include "formats/counters/table/columns.h"

enum { SEEN_BYTES = 4 << 20 };

void ncu_start_launch(struct ncu *n, const struct ncu_launch *launch)
{
	buf_set(&n->kernel, launch->kernel);
	buf_set(&n->id, launch->id);
	buf_set(&n->invocations, launch->invocations);
	buf_set(&n->device, launch->device);
	buf_set(&n->host, word_among(launch->host, S("127.*,localhost")) ? S("") : launch->host);
	n->sample = gpu_line_sample(&n->tool);
	n->sample.host = buf_slice(&n->host);
	if (launch->time.len)
		column_read_time(launch->time, &n->sample.time);
	intern_clear(&n->seen);
}

static void start_sample(struct ncu *n, struct slice section, uint64_t number)
{
	AUTO_BUF block = { 0 };
	struct gpu_tool *t = &n->tool;
	struct sample sample = n->sample;
	struct slice device = buf_slice(&n->device);

	sample.number = number;
	sample.line = t->line;
	buf_add_decimal(&block, MAX(n->block, 1));
	gpu_label(t, "block", buf_slice(&block));
	gpu_label(t, slice_is_u64(device) ? "gpu" : "device", device);
	gpu_label(t, "kernel", buf_slice(&n->kernel));
	gpu_label(t, "launch", buf_slice(&n->id));
	gpu_label(t, "invocations", buf_slice(&n->invocations));
	gpu_label(t, "section", section);
	gpu_sample(t, &sample);
}

void ncu_start_values(struct ncu *n)
{
	start_sample(n, S(""), n->sample.number);
}

static void learn_mark(struct ncu *n, struct slice cell, char mark)
{
	if (n->assumed && n->assumed != mark)
		sink_warn(n->tool.sink,
			  "%.*s shows that the decimal mark is '%c'; ambiguous numbers above it, "
			  "such as 1%c234, were read as whole numbers",
			  FMT(cell), mark, mark);
	n->assumed = 0;
	n->points += mark == '.' ? 1 : -1;
}

/*
 * The decimal mark to read a cell with. The tool never prints three decimals, so 12,500 and 12.500
 * are whole numbers unless other numbers have shown otherwise.
 */
static char decimal_mark(struct ncu *n, struct slice cell)
{
	bool point = slice_has(cell, '.');

	if (!point && !slice_has(cell, ','))
		return '.';

	char mark = number_decimal_mark(cell);

	if (mark) {
		learn_mark(n, cell, mark);
		return mark;
	}
	if (n->points)
		return n->points > 0 ? '.' : ',';
	n->assumed = point ? ',' : '.';
	return n->assumed;
}

/* Drops the mark of an error before a value, and the list of instances after it. */
static struct slice bare_value(struct slice cell)
{
	const char *instances = slice_find(cell, S(" ("));

	if (instances && is_digit(*cell.ptr))
		cell = slice_between(cell.ptr, instances);
	slice_skip(&cell, S("(!) "));
	return cell;
}

/* Some metrics hold words or lists, such as `CachePreferNone` and `0,1`. */
static bool is_setting(struct metric metric, struct slice value)
{
	if (word_among(metric.name, S("Enabled TPC IDs,launch__tpc_enabled")))
		return true;
	if (metric.unit.len || slice_has(metric.name, '.'))
		return false;
	if (!value.len || slice_eq_nocase(value, S("none")) || slice_starts(value, S("0x")))
		return true;
	return !is_digit(*value.ptr) && *value.ptr != '-' && !number_is_missing(value);
}

void ncu_value(struct ncu *n, struct metric metric, struct slice cell)
{
	struct slice value = bare_value(cell);
	struct number_reading reading;

	if (is_setting(metric, value))
		return;

	enum cell_kind kind = number_read(value, decimal_mark(n, value), &reading);

	if (kind == CELL_NUMBER && !reading.unit.len)
		gpu_number(&n->tool, metric, &reading.number);
	else if (kind == CELL_MISSING || word_among(value, S("no data,<null>,(!)*")))
		gpu_missing(&n->tool, metric, cell);
	else
		gpu_refuse(&n->tool, metric, cell);
}

/* Adds a part to a key, and tells whether the launch has had that key. */
static bool is_repeated(struct ncu *n, struct buf *key, struct slice part)
{
	uint32_t count = intern_count(&n->seen);

	buf_add(key, part);
	buf_addc(key, '\t');
	return intern(&n->seen, buf_slice(key)) < count;
}

void ncu_line_value(struct ncu *n, struct slice section, struct metric metric, struct slice cell)
{
	AUTO_BUF key = { 0 };

	if (is_setting(metric, bare_value(cell)))
		return;
	if (n->seen.text.len > SEEN_BYTES)
		intern_clear(&n->seen);

	bool same_name = is_repeated(n, &key, metric.name);
	bool same_unit = is_repeated(n, &key, metric.unit);

	/* Two sections may show one measurement. */
	if (is_repeated(n, &key, cell))
		return;
	start_sample(n, same_name ? section : S(""),
		     same_unit ? sample_number(n->tool.line, 0) : n->sample.number);
	ncu_value(n, metric, cell);
}

static bool is_opening(struct slice line)
{
	return ncu_csv_begins(without_bom(line)) || ncu_text_begins(line);
}

static bool ncu_owns(struct slice line)
{
	return *line.ptr == '"' || slice_starts(line, S("  ")) ||
	       (is_digit(*line.ptr) && (slice_has(line, ',') || slice_has(line, ';')));
}

static void ncu_release(void *state)
{
	struct ncu *n = state;
	struct buf *texts[] = { &n->kernel, &n->id,        &n->invocations, &n->device,
				&n->host,   &n->text.host, &n->text.section };

	for (size_t i = 0; i < COUNT_OF(texts); i++)
		buf_release(texts[i]);
	ncu_csv_release(&n->csv);
	intern_release(&n->seen);
}

static void take_line(void *state, struct slice line)
{
	if (!ncu_csv_take(state, line))
		ncu_text_take(state, line);
}

static const struct gpu_format format = {
	.name = "ncu",
	.state_bytes = sizeof(struct ncu),
	.begins = is_opening,
	.owns = ncu_owns,
	.take = take_line,
	.release = ncu_release,
};

DEFINE_GPU_READER(ncu_reader, format, "ncu",
		  "Nsight Compute's CSV or text: details, raw or summary");

/*
 * sysstat's `sadf -d`: a header for each activity, and rows that start host;interval;time.
 *
 * The rows for CPU -1, `all` and `sum` are totals, which count only for a metric that has no other
 * values.
 */
#include "formats/counters/embedded.h"
#include "formats/counters/plain_value.h"
#include "formats/counters/table/columns.h"
#include "parse/number_read.h"

enum { SURE = 97, QUOTED_BYTES = 60, PROBED_LINES = 200 };
enum { HOST_CELL, INTERVAL_CELL, TIME_CELL, FIRST_CELL };

/* The columns that say what was measured, and the labels that they become. */
static const struct {
	const char *column, *label;
} label_columns[] = {
	{ "CPU", "cpu" },        { "DEV", "device" },        { "DEVICE", "device" },
	{ "IFACE", "device" },   { "FILESYSTEM", "device" }, { "MOUNTPOINT", "device" },
	{ "FCHOST", "device" },  { "TTY", "device" },        { "BAT", "device" },
	{ "FAN", "sensor" },     { "TEMP", "sensor" },       { "IN", "sensor" },
	{ "INTR", "interrupt" }, { "status", "status" },
};

struct sadf_field {
	bool is_label;
	uint32_t id, total_id;
};

struct sadf {
	struct counters *writer;
	struct sink *sink;
	struct csv_row row;
	VEC(struct sadf_field) fields; /* from FIRST_CELL on */
	VEC(struct label_cell) labels;
	bool per_cpu;   /* the last column is CPU*: all CPUs, then each one that was online */
	bool inventory; /* the rows list USB devices, and measure nothing */
	bool in_output; /* among a program's lines */
	bool warned_of_header;
	struct sadf_field each_cpu;
	uint32_t position_label;
};

static bool is_header(struct slice line)
{
	return slice_starts(without_bom(line), S("# hostname;interval;timestamp;"));
}

/* A restart of the machine, or a comment that was given to sadc. */
static bool is_event(const struct csv_row *row)
{
	return row->cells.len > FIRST_CELL && slice_eq(row->cells.at[INTERVAL_CELL], S("-1")) &&
	       (slice_starts(row->cells.at[FIRST_CELL], S("LINUX-RESTART")) ||
		slice_starts(row->cells.at[FIRST_CELL], S("COM")));
}

static int sadf_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	struct slice rest = head->text;
	AUTO_CSV_ROW row = { 0 };
	struct slice line;

	for (int n = 0; n < PROBED_LINES && slice_next(&rest, '\n', &line); n++) {
		if (is_header(line))
			return SURE;
		csv_row_split(&row, &line, 1, ';');
		if (csv_row_extent(&row) && !is_event(&row))
			break;
	}
	return 0;
}

static struct sadf_field metric_field(struct sadf *s, struct slice name)
{
	return (struct sadf_field){
		.id = counters_name(s->writer, (struct metric){ name }),
		.total_id = counters_name(s->writer, (struct metric){ name, S(""), METRIC_TOTAL }),
	};
}

static void *sadf_open(UNUSED struct slice head, const struct file_info *file)
{
	struct sadf *s = NEW(struct sadf);

	s->writer = counters_new(file, "sadf");
	s->each_cpu = metric_field(s, S("CPU*"));
	s->position_label = counters_name(s->writer, (struct metric){ S("position") });
	return s;
}

static void sadf_close(void *state)
{
	struct sadf *s = state;

	counters_free(s->writer);
	csv_row_release(&s->row);
	vec_release(&s->fields);
	vec_release(&s->labels);
	free(s);
}

static struct sadf_field field_named(struct sadf *s, struct slice name)
{
	for (size_t i = 0; i < COUNT_OF(label_columns); i++) {
		struct metric label = { slice_of(label_columns[i].label) };

		if (slice_eq(name, slice_of(label_columns[i].column)))
			return (struct sadf_field){ true, counters_name(s->writer, label) };
	}
	return metric_field(s, slice_eq(name, S("CPU*")) ? S("intr/s") : name);
}

static void read_header(struct sadf *s)
{
	const struct slice *cells = s->row.cells.at;

	s->fields.len = 0;
	s->inventory = false;
	for (size_t i = FIRST_CELL; i < s->row.cells.len; i++) {
		vec_push(&s->fields, field_named(s, cells[i]));
		s->inventory |= slice_eq(cells[i], S("idvendor"));
	}
	s->per_cpu = slice_eq(*vec_last(&s->row.cells), S("CPU*"));
	/* Without a device before it, this is the sum of the devices' own tps. */
	if (slice_eq(cells[FIRST_CELL], S("tps")))
		s->fields.at[0].id = s->fields.at[0].total_id;
}

static void write_cell(struct sadf *s, struct sadf_field field, bool total, struct slice cell)
{
	uint32_t id = total ? field.total_id : field.id;
	struct number_reading reading;
	enum cell_kind kind = number_read(cell, slice_has(cell, ',') ? ',' : '.', &reading);

	if (kind == CELL_NUMBER && !reading.unit.len) {
		counters_number(s->writer, id, &reading.number);
		return;
	}
	cell = slice_head(cell, QUOTED_BYTES);
	if (kind != CELL_MISSING)
		sink_warn(s->sink, "\"%.*s\" is not a number; counted as missing", FMT(cell));
	counters_missing(s->writer, id, cell);
}

/* Offline CPUs are left out of the row, so a cell's position need not be its CPU's number. */
static void write_each_cpu(struct sadf *s, size_t at, struct sample sample, bool total)
{
	AUTO_BUF position = { 0 };
	size_t first = FIRST_CELL + s->fields.len;

	vec_push(&s->labels, (struct label_cell){ s->position_label });
	for (size_t i = first; i < s->row.cells.len; i++) {
		position.len = 0;
		buf_add_decimal(&position, i - first);
		vec_last(&s->labels)->text = buf_slice(&position);
		sample.number = sample_number(sample.line, i);
		counters_sample(s->writer, at, &sample, s->labels.at, s->labels.len);
		write_cell(s, s->each_cpu, total, s->row.cells.at[i]);
	}
}

static void write_row(struct sadf *s, size_t at, uint64_t line)
{
	const struct slice *cells = s->row.cells.at + FIRST_CELL;
	struct sample sample = { sample_number(line, 0), line, TIME_NONE,
				 s->row.cells.at[HOST_CELL] };
	bool total = s->fields.at[0].is_label &&
		     (slice_eq(cells[0], S("-1")) || slice_eq(cells[0], S("all")) ||
		      slice_eq(cells[0], S("sum")));

	if (!column_read_time(s->row.cells.at[TIME_CELL], &sample.time))
		sink_warn(s->sink, "\"%.*s\" is not a time; the row's values have none",
			  FMT(slice_head(s->row.cells.at[TIME_CELL], QUOTED_BYTES)));
	s->labels.len = 0;
	for (size_t i = 0; i < s->fields.len; i++)
		if (s->fields.at[i].is_label)
			vec_push(&s->labels, (struct label_cell){ s->fields.at[i].id, cells[i] });
	counters_sample(s->writer, at, &sample, s->labels.at, s->labels.len);
	for (size_t i = 0; i < s->fields.len; i++)
		if (!s->fields.at[i].is_label)
			write_cell(s, s->fields.at[i], total, cells[i]);
	if (s->per_cpu)
		write_each_cpu(s, at, sample, total);
}

static void write_event(struct sadf *s, size_t at, uint64_t line)
{
	struct sample sample = { .line = line, .host = s->row.cells.at[HOST_CELL] };

	if (column_read_time(s->row.cells.at[TIME_CELL], &sample.time))
		counters_event(s->writer, at, &sample);
}

static bool is_foreign(const struct csv_row *row)
{
	uint64_t interval;

	return row->cells.len <= FIRST_CELL ||
	       !slice_to_u64(row->cells.at[INTERVAL_CELL], &interval);
}

static void read_line(struct sadf *s, const struct window *window, size_t at)
{
	enum row_status status = csv_row_split(&s->row, window->lines + at, 1, ';');
	size_t count = s->row.cells.len;
	size_t expected = FIRST_CELL + s->fields.len;

	if (status == ROW_OK && is_header(window->lines[at])) {
		counters_header(s->writer, at);
		read_header(s);
	} else if (is_event(&s->row) || (s->inventory && !is_foreign(&s->row))) {
		write_event(s, at, window->first_number + at);
	} else if (s->inventory || (count && !csv_row_extent(&s->row)) ||
		   (s->in_output && is_foreign(&s->row))) {
		return;
	} else if (!s->fields.len) {
		if (!s->warned_of_header)
			sink_warn(s->sink, "no header of sadf -d above; the rows are not counted");
		s->warned_of_header = true;
	} else if (count == expected || (s->per_cpu && count > expected)) {
		write_row(s, at, window->first_number + at);
	} else {
		plain_warn_ragged(s->sink, expected, count);
	}
}

static size_t sadf_read(void *state, const struct window *window, struct sink *sink)
{
	struct sadf *s = state;

	s->sink = sink;
	counters_begin(s->writer, window, sink);
	for (size_t at = 0; at < window->count; at++) {
		sink_line(sink, at);
		read_line(s, window, at);
	}
	counters_end(s->writer);
	return window->count;
}

const struct reader sadf_reader = {
	.name = "sadf",
	.has_header = true,
	.summary = "sysstat's sadf -d",
	.kind = READS_COUNTERS,
	.probe = sadf_probe,
	.open = sadf_open,
	.close = sadf_close,
	.read = sadf_read,
};

static void *in_output_open(struct slice head, const struct file_info *file)
{
	struct sadf *s = sadf_open(head, file);

	s->in_output = true;
	return s;
}

static bool in_output_begins(const struct output_line *line)
{
	return is_header(line->text);
}

const struct reader sadf_in_output = {
	.open = in_output_open,
	.close = sadf_close,
	.read = sadf_read,
	.begins = in_output_begins,
};

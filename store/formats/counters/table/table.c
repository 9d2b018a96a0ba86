#include "formats/counters/table/table.h"

#include "formats/counters/plain_value.h"
#include "formats/counters/table/cells.h"
#include "formats/counters/table/detect.h"
#include "parse/number_read.h"

enum { ROWS_PER_LINE = 65536 };

struct counter_table {
	const struct table_dialect *dialect;
	const struct file_info *file;
	enum table_naming naming;
	struct table_layout layout;
	struct cell_writer cells;
	struct columns columns;
	struct counters *writer;
	struct csv_row row;
	VEC(struct label_cell) labels;
	struct sink *sink;
	uint64_t lines, samples; /* so far */
	bool ends_in_cr;         /* then each stored line holds many of the table's */
	size_t holder;           /* the window's index of the one that is being read */
	bool after_blank;
	bool warned_of_summary;
};

/* The index in the stored window of a line of the table. */
static size_t stored_index(const struct counter_table *t, size_t at)
{
	return t->ends_in_cr ? t->holder : at;
}

static bool row_fits(const struct counter_table *t)
{
	size_t count = t->row.cells.len;
	size_t columns = t->columns.list.len;

	return count == columns || (count == t->layout.cells && csv_row_extent(&t->row) <= columns);
}

static size_t cell_count(const struct counter_table *t)
{
	return MIN(t->row.cells.len, t->columns.list.len);
}

/* Decides the columns' roles by the majority of their first cells. */
static void observe_head(struct counter_table *t, const line_list *lines)
{
	char delimiter = t->layout.delimiter;

	for (size_t at = t->layout.data; at < lines->len; at += t->row.lines) {
		if (csv_row_split(&t->row, lines->at + at, lines->len - at, delimiter) != ROW_OK ||
		    line_is_comment(lines->at[at], delimiter) ||
		    columns_repeat(&t->columns, &t->row))
			continue;
		if (at > t->layout.data && row_header_names(&t->row) >= MAX(2, t->layout.names))
			break;
		if (row_fits(t))
			columns_observe(&t->columns, &t->row, t->file);
	}
	columns_settle(&t->columns);
}

static void read_header(struct counter_table *t, const line_list *lines,
			const struct file_info *file)
{
	AUTO_CSV_ROW units = { 0 };
	const struct table_layout *layout = &t->layout;

	csv_row_split(&t->row, lines->at + layout->header, lines->len - layout->header,
		      layout->delimiter);
	for (size_t at = layout->header + t->row.lines; at < layout->data; at += units.lines)
		csv_row_split(&units, lines->at + at, lines->len - at, layout->delimiter);
	if (layout->delimiter == TABLE_MARKDOWN && line_is_rule(lines->at[layout->data - 1]))
		units.cells.len = 0;
	if (t->naming != NAMED_BY_HEADER)
		table_given_names(file, &t->row);
	columns_define(&t->columns, &t->row, &units, t->writer, t->dialect->define);
}

void *table_open_as(const struct table_dialect *dialect, struct slice head,
		    const struct file_info *file)
{
	AUTO_FREE line_list lines = { 0 };
	struct counter_table *t = NEW(struct counter_table);

	t->dialect = dialect;
	t->file = file;
	t->writer = counters_new(file, dialect->format);
	t->ends_in_cr = table_lines(&lines, head);
	t->naming = table_detect(&lines, file, &t->layout);
	if (t->naming != NAMED_NOWHERE && t->naming != NAMES_LACKING && !t->layout.too_wide) {
		read_header(t, &lines, file);
		observe_head(t, &lines);
		t->cells = (struct cell_writer){ t->writer, NULL, t->layout.delimiter,
						 table_sniff_decimal_mark(&t->layout, &lines) };
	}
	return t;
}

static void *table_open(struct slice head, const struct file_info *file)
{
	static const struct table_dialect plain = { "table", NULL, NULL, "" };

	return table_open_as(&plain, head, file);
}

void table_close(void *state)
{
	struct counter_table *t = state;

	monotonic_release(&t->cells.monotonic);
	columns_release(&t->columns);
	counters_free(t->writer);
	csv_row_release(&t->row);
	vec_release(&t->labels);
	free(t);
}

/* Returns how many cells it took. */
static size_t read_time(struct counter_table *t, size_t index, int64_t *time)
{
	return t->dialect->read_time ? t->dialect->read_time(t->row.cells.at[index], time)
				     : column_read_row_time(&t->columns.list.at[index], &t->row,
							    index, t->sink, time);
}

/* Fills in the sample's time, host, job and labels. */
static void describe_sample(struct counter_table *t, struct sample *sample)
{
	bool has_observed = false;

	t->labels.len = 0;
	for (size_t i = 0, count = cell_count(t); i < count; i++) {
		struct table_column *column = &t->columns.list.at[i];

		if (column->role == ROLE_METRIC)
			continue;

		struct slice cell = t->row.cells.at[i];
		size_t taken;

		if (column->role == ROLE_OPEN && cell.len && !has_observed) {
			columns_observe(&t->columns, &t->row, t->file);
			columns_settle(&t->columns);
			has_observed = true;
		}
		if (column->role <= ROLE_UNUSED || !cell.len)
			continue;
		if (column->role == ROLE_HOST)
			sample->host = number_is_missing(cell) ? S("") : cell;
		else if (column->role == ROLE_JOB)
			sample->job = number_is_missing(cell) ||
						      slice_eq(cell, slice_of(t->dialect->no_job))
					      ? S("")
					      : cell;
		else if (column->role == ROLE_TIME && (taken = read_time(t, i, &sample->time)))
			i += taken - 1;
		else
			vec_push(&t->labels, (struct label_cell){ column->id, cell });
	}
}

static bool is_one_of(struct slice text, struct slice words)
{
	slice_chop(&text, S(":"));
	if (!text.len || !is_letter(*text.ptr) || is_digit(text.ptr[text.len - 1]))
		return false;
	return slice_is_among(text, words, ',');
}

static struct slice first_cell(const struct csv_row *row)
{
	vec_each(cell, &row->cells)
		if (cell->len)
			return *cell;
	return S("");
}

/*
 * Warns of a column that became a label although it has many numbers. Stray text among numbers gets
 * a warning too, so neither mixture passes in silence.
 */
static void warn_of_mixtures(struct counter_table *t)
{
	vec_each(column, &t->columns.list)
		if (column->role == ROLE_LABEL && column->numbers < column->texts &&
		    column->numbers * 4 >= column->texts)
			sink_warn(t->sink,
				  "column %s has more text than numbers, so it is read as a label",
				  column->name);
}

static void write_row(struct counter_table *t, const struct window *window, size_t at)
{
	t->samples++;

	uint64_t line = window->first_number + stored_index(t, at);
	struct sample sample = { sample_number(line, t->ends_in_cr ? at : 0), line, TIME_NONE };
	struct slice first = first_cell(&t->row);
	bool total = is_one_of(first, S("total,totals,subtotal,grand total"));

	describe_sample(t, &sample);
	if (total && sample.host.ptr == first.ptr)
		sample.host = S("");
	if (total && sample.job.ptr == first.ptr)
		sample.job = S("");
	counters_sample(t->writer, stored_index(t, at + t->row.lines - 1), &sample, t->labels.at,
			t->labels.len);
	if (t->dialect->define)
		monotonic_sample(&t->cells.monotonic, sample.host, t->labels.at, t->labels.len);
	if (t->samples == 1)
		warn_of_mixtures(t);
	if (!t->warned_of_summary && is_one_of(first, S("sum,average,avg,mean,median"))) {
		sink_warn(t->sink,
			  "the row \"%.*s\" is counted as a sample; if it sums up others, start it "
			  "with #",
			  FMT(first));
		t->warned_of_summary = true;
	}
	for (size_t i = 0, count = cell_count(t); i < count; i++) {
		struct table_column *column = &t->columns.list.at[i];

		if (column->role == ROLE_METRIC || (column->role == ROLE_OPEN && !column->unnamed))
			cell_write(&t->cells, column, t->row.cells.at[i], total);
	}
}

/* Whether another table starts here: a row of names, after a gap or with a metric's among them. */
static bool is_new_header(const struct counter_table *t)
{
	bool known = false;

	if (t->layout.delimiter == TABLE_MARKDOWN && !t->after_blank)
		return false;
	if (row_header_names(&t->row) < MAX(2, csv_row_extent(&t->row) - 1))
		return false;
	for (size_t i = 0; i < t->row.cells.len && !known; i++)
		known = t->row.cells.at[i].len &&
			intern_find(&t->columns.header, t->row.cells.at[i]) != INTERN_NONE;
	return known || (t->after_blank && row_header_names(&t->row) == csv_row_extent(&t->row));
}

/* `#3,120,45` is data only where the first column holds labels. */
static bool is_comment(const struct counter_table *t, struct slice line)
{
	return line_is_comment(line, t->layout.delimiter) &&
	       (!row_fits(t) || t->columns.list.at[0].role != ROLE_LABEL || line.len < 2 ||
		!is_digit(line.ptr[1]));
}

/*
 * Marks lines that later rows need. Blank lines and Markdown's prose count too, as they tell where
 * another table starts.
 */
static void mark_header(struct counter_table *t, size_t at, size_t lines)
{
	for (size_t i = 0; i < lines && !t->ends_in_cr; i++)
		counters_header(t->writer, at + i);
}

static void take_row(struct counter_table *t, const struct window *window, size_t at)
{
	size_t count = t->row.cells.len;

	if (columns_repeat(&t->columns, &t->row)) {
		mark_header(t, at, t->row.lines);
	} else if (is_comment(t, window->lines[at])) {
		return;
	} else if (is_new_header(t)) {
		mark_header(t, at, t->row.lines);
		sink_warn(t->sink, "another header; the rows below are read by its names");
		columns_define(&t->columns, &t->row, NULL, t->writer, t->dialect->define);
		t->layout.cells = count;
	} else if (row_fits(t)) {
		write_row(t, window, at);
	} else {
		plain_warn_ragged(t->sink, t->layout.cells, count);
	}
}

/* Passes over the prose between Markdown tables, and the rules under their headers. */
static bool is_markup(struct counter_table *t, struct slice line)
{
	bool prose = !slice_has(line, '|');

	/* A row of lone dashes has missing values. */
	if (!prose && !(line_is_rule(line) && slice_find(line, S("--"))))
		return false;
	t->after_blank = prose;
	return true;
}

/* Reads the row at a line, and returns how many lines it has, or 0 if more must come first. */
static size_t read_row(struct counter_table *t, const struct window *window, size_t at)
{
	enum row_status status =
		csv_row_split(&t->row, window->lines + at, window->count - at, t->layout.delimiter);
	bool blank = status == ROW_OK && !csv_row_extent(&t->row);

	if (t->layout.delimiter == TABLE_MARKDOWN && is_markup(t, window->lines[at])) {
		mark_header(t, at, 1);
		return 1;
	}
	if ((status != ROW_OK || t->row.lines > 1) &&
	    line_is_comment(window->lines[at], t->layout.delimiter))
		return 1;
	if (status == ROW_UNFINISHED && !window->last)
		return 0;
	sink_line(t->sink, stored_index(t, at));
	if (status == ROW_TOO_WIDE)
		sink_warn(
			t->sink,
			"more than the limit of 65,536 columns; the row's values are not counted");
	else if (status != ROW_OK)
		sink_warn(t->sink, "a quote is not closed; the row's values are not counted");
	else if (blank)
		mark_header(t, at, t->row.lines);
	else
		take_row(t, window, at);
	t->after_blank = blank;
	return t->row.lines;
}

/* A line above the data, or of a file in which no table can be read. */
static void pass_line(struct counter_table *t, size_t at)
{
	mark_header(t, at, 1);
	if (t->lines != t->layout.header)
		return;
	sink_line(t->sink, stored_index(t, at));
	if (t->layout.too_wide)
		sink_warn(t->sink, "more than the limit of 65,536 columns; no counters are read");
	else if (t->naming == NAMED_OVER_HEADER)
		sink_warn(t->sink, "the names of --columns are used in place of this header");
	else if (t->naming == NAMES_LACKING)
		sink_warn(t->sink,
			  "found no header for these rows of %zu cells, so no counters are read; "
			  "name them all with --columns A,B,...",
			  t->layout.cells);
	else if (t->naming == NAMED_NOWHERE)
		sink_warn(t->sink,
			  "found no header with rows of numbers below it; no counters are read");
}

static size_t read_lines(struct counter_table *t, const struct window *window)
{
	size_t at = 0;

	for (size_t taken = 1; taken && at < window->count; at += taken, t->lines += taken) {
		if (t->columns.list.len && t->lines >= t->layout.data)
			taken = read_row(t, window, at);
		else
			pass_line(t, at);
	}
	return at;
}

static size_t read_between_crs(struct counter_table *t, const struct window *window)
{
	AUTO_FREE line_list parts = { 0 };

	for (t->holder = 0; t->holder < window->count; t->holder++) {
		struct slice rest = window->lines[t->holder];
		struct slice part;

		parts.len = 0;
		while (parts.len < ROWS_PER_LINE && slice_next(&rest, '\r', &part))
			vec_push(&parts, part);
		sink_line(t->sink, t->holder);
		if (rest.len)
			sink_warn(t->sink, "only 65,536 rows that end in CR alone are counted; "
					   "convert the file with tr '\\r' '\\n'");
		read_lines(t, &(struct window){ parts.at, NULL, parts.len, window->first_number,
						true });
	}
	return window->count;
}

size_t table_read(void *state, const struct window *window, struct sink *sink)
{
	struct counter_table *t = state;

	t->sink = t->cells.sink = sink;
	counters_begin(t->writer, window, sink);

	size_t taken = t->ends_in_cr ? read_between_crs(t, window) : read_lines(t, window);

	counters_end(t->writer);
	return taken;
}

const struct reader table_reader = {
	.name = "table",
	.has_header = true,
	.summary = "a CSV, TSV or Markdown table of counters, with a header",
	.kind = READS_COUNTERS,
	.probe = table_probe,
	.open = table_open,
	.close = table_close,
	.read = table_read,
};

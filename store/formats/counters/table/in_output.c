/*
 * A table that a program printed among its other lines. It starts with a header that names a
 * counter, has a row of numbers right below that, and ends at the first line that is no row.
 */
#include "base/byte_search.h"
#include "formats/counters/embedded.h"
#include "formats/counters/table/detect.h"
#include "formats/counters/table/table.h"
#include "parse/number_read.h"

extern const struct reader ldms_reader;
extern const struct reader amd_smi_csv_reader;

enum in_output_stage { OUTSIDE, BELOW_HEADER, BELOW_RULE, IN_ROWS, AFTER_ROWS };

struct printed_table {
	const struct file_info *file;
	enum in_output_stage stage;
	char delimiter;
	size_t cells;
	struct buf head; /* the lines from the header to the first row */
	struct csv_row row;
	void *table;
};

static bool has_delimiter(struct slice line, char delimiter)
{
	return slice_has(line, delimiter == TABLE_MARKDOWN ? '|' : delimiter);
}

static char delimiter_of(struct slice line)
{
	static const char delimiters[] = { TABLE_MARKDOWN, '\t', ';', ',' };

	for (size_t i = 0; i < COUNT_OF(delimiters); i++)
		if (has_delimiter(line, delimiters[i]))
			return delimiters[i];
	return 0;
}

static bool starts_tool_output(struct slice text)
{
	struct output_line line = output_line_of(text);

	for (const struct reader *const *reader = readers; *reader; reader++)
		if ((*reader)->begins && (*reader)->begins(&line))
			return true;
	return sadf_in_output.begins(&line);
}

static inline lane_flags delimiters_at(const char *at)
{
	byte_lanes bytes = lanes_at(at);

	return (bytes == '|') | (bytes == '\t') | (bytes == ';') | (bytes == ',');
}

static bool is_header(struct slice line)
{
	/* A key of JSON rules out the longest lines soonest. */
	if (!line.len || is_digit(*line.ptr) || *line.ptr == '[' || slice_find(line, S("\": ")) ||
	    !slice_has_sign(line, 1, delimiters_at) || !header_names_counter(line))
		return false;

	AUTO_CSV_ROW row = { 0 };

	/* A data frame's index has no name. */
	return csv_row_split(&row, &line, 1, delimiter_of(line)) == ROW_OK &&
	       row_header_names(&row) >= 2 &&
	       row_header_names(&row) + !row.cells.at[0].len == csv_row_extent(&row) &&
	       !starts_tool_output(line);
}

static void *in_output_open(UNUSED struct slice head, const struct file_info *file)
{
	struct printed_table *t = NEW(struct printed_table);

	t->file = file;
	return t;
}

static void in_output_close(void *state)
{
	struct printed_table *t = state;

	if (t->table)
		table_close(t->table);
	buf_release(&t->head);
	csv_row_release(&t->row);
	free(t);
}

static void add_to_head(struct printed_table *t, struct slice line, enum in_output_stage next)
{
	buf_add(&t->head, line);
	buf_addc(&t->head, '\n');
	t->stage = next;
}

static void take_header(struct printed_table *t, struct slice line)
{
	t->delimiter = delimiter_of(line);
	csv_row_split(&t->row, &line, 1, t->delimiter);
	t->cells = t->row.cells.len;
	t->head.len = 0;
	add_to_head(t, line, BELOW_HEADER);
}

/* Splits the line, and tells whether it has several cells with a number among them. */
static bool is_row(struct printed_table *t, struct slice line)
{
	struct number_reading reading;

	if (!has_delimiter(line, t->delimiter) ||
	    csv_row_split(&t->row, &line, 1, t->delimiter) != ROW_OK)
		return false;
	vec_each(cell, &t->row.cells)
		if (number_read(*cell, '.', &reading) == CELL_NUMBER ||
		    number_read(*cell, ',', &reading) == CELL_NUMBER)
			return true;
	return false;
}

static const struct reader *reader_of(struct slice text, const struct file_info *file)
{
	static const struct reader *const dialects[] = { &ldms_reader, &amd_smi_csv_reader };
	AUTO_HEAD head = file_head_of(text);

	for (size_t i = 0; i < COUNT_OF(dialects); i++)
		if (dialects[i]->probe(&head, file))
			return dialects[i];
	return &table_reader;
}

/* Opens a table's reader on the head, and shows it the lines above the first row. */
static void open_table(struct printed_table *t, const struct window *window, struct sink *sink)
{
	AUTO_FREE line_list lines = { 0 };
	struct slice head = buf_slice(&t->head);

	if (t->table)
		table_close(t->table);
	t->table = reader_of(head, t->file)->open(head, t->file);
	lines_split(&lines, head);
	table_read(t->table,
		   &(struct window){ lines.at, NULL, lines.len - 1, window->first_number, true },
		   sink);
}

/* Follows a line that is not within the rows, and tells whether they start with it. */
static bool starts_rows(struct printed_table *t, struct slice line, struct sink *sink)
{
	bool fits = t->stage != OUTSIDE && is_row(t, line) && t->row.cells.len == t->cells;
	enum in_output_stage ready = t->delimiter == TABLE_MARKDOWN ? BELOW_RULE : BELOW_HEADER;

	if (fits && t->stage == ready) {
		add_to_head(t, line, IN_ROWS);
	} else if (is_header(line)) {
		take_header(t, line);
	} else if (t->stage == BELOW_HEADER && ready == BELOW_RULE && line_is_rule(line)) {
		add_to_head(t, line, BELOW_RULE);
	} else if (fits && t->stage == AFTER_ROWS) {
		sink_warn(sink, "other lines part this row from the table above; it and those "
				"below it are not counted");
		t->stage = OUTSIDE;
	} else if (t->stage != AFTER_ROWS || has_delimiter(line, t->delimiter)) {
		t->stage = OUTSIDE;
	}
	return t->stage == IN_ROWS;
}

/* Returns the index of the line after them. */
static size_t read_rows(struct printed_table *t, const struct window *window, size_t at,
			struct sink *sink)
{
	size_t end = at;

	while (end < window->count && is_row(t, window->lines[end]) &&
	       (t->row.cells.len == t->cells || !starts_tool_output(window->lines[end])))
		end++;
	sink_shift(sink, (int64_t)at);
	table_read(t->table,
		   &(struct window){ window->lines + at, NULL, end - at, window->first_number + at,
				     true },
		   sink);
	sink_shift(sink, -(int64_t)at);
	if (end < window->count)
		t->stage = AFTER_ROWS;
	return end;
}

static size_t in_output_read(void *state, const struct window *window, struct sink *sink)
{
	struct printed_table *t = state;

	for (size_t at = 0; at < window->count;) {
		sink_line(sink, at);
		if (t->stage == IN_ROWS)
			at = read_rows(t, window, at, sink);
		else if (starts_rows(t, window->lines[at], sink))
			open_table(t, window, sink);
		else
			at++;
	}
	return window->count;
}

static bool in_output_begins(const struct output_line *line)
{
	return is_header(line->text);
}

const struct reader table_in_output = {
	.open = in_output_open,
	.close = in_output_close,
	.read = in_output_read,
	.begins = in_output_begins,
};

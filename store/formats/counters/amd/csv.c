/* The CSV of `amd-smi monitor` and `amd-smi metric`. */
#include "formats/counters/amd/fields.h"
#include "formats/counters/nvidia/tool.h"
#include "formats/counters/table/table.h"

enum { SURE = 97, MOST_TITLES = 5, MANY_COLUMNS = 6, LONGEST_HEADER = 16 << 10 };
enum { MOST_GIGABYTES = 2048 /* of one GPU; a larger total is in megabytes */ };

/* Writes a column's name in lower case, with _ for a space. */
static struct slice plain_name(struct buf *out, struct slice name)
{
	out->len = 0;
	for (size_t i = 0; i < name.len; i++)
		buf_addc(out, name.ptr[i] == ' ' ? '_' : to_lower(name.ptr[i]));
	return buf_slice(out);
}

/* Whether a column holds a state, or a list such as "[0, 0]". */
static bool holds_no_number(struct slice name)
{
	return slice_ends(name, S("_locked")) || slice_ends(name, S("_deep_sleep")) ||
	       slice_find(name, S("_busy_")) ||
	       word_among(name, S("xcp,vcn_activity,jpeg_activity,power_management,throttle_status,"
				  "perf_level"));
}

/* The columns named in `others` have `unit` in place of their usual one. */
static void define_column(struct table_column *column, const char *others, const char *unit)
{
	AUTO_BUF plain = { 0 };
	struct metric metric = { plain_name(&plain, slice_of(column->name)) };

	if (slice_eq(metric.name, S("gpu")))
		column->role = ROLE_LABEL;
	else if (holds_no_number(metric.name))
		column->role = ROLE_UNUSED;
	if (column->role != ROLE_OPEN || *column->unit || !amd_describe(&metric))
		return;
	free(column->unit);
	column->unit =
		word_among(metric.name, slice_of(others)) ? xstrdup(unit) : slice_dup(metric.unit);
	column->flags = metric.flags;
}

static void define_usual(struct table_column *column)
{
	define_column(column, "", "");
}

/* Without options, `monitor` gives memory in gigabytes. */
static void define_brief(struct table_column *column)
{
	define_column(column, "vram_used,vram_total", "GiB");
}

/* Among the temperatures of `metric`, `mem` is one of them. */
static void define_sensors(struct table_column *column)
{
	define_column(column, "mem", "C");
}

/* Fills the row with the line's cells. */
static void split_line(struct csv_row *row, struct slice line)
{
	line = slice_head(line, LONGEST_HEADER);
	csv_row_split(row, &line, 1,
		      slice_has(line, ';')    ? ';'
		      : slice_has(line, '\t') ? '\t'
					      : ',');
}

/* The index of the column with this plain name, or SIZE_MAX. */
static size_t find_column(const struct csv_row *header, const char *name)
{
	AUTO_BUF plain = { 0 };

	for (size_t i = 0; i < header->cells.len; i++)
		if (slice_eq(plain_name(&plain, header->cells.at[i]), slice_of(name)))
			return i;
	return SIZE_MAX;
}

/* A header has a column `gpu`, and most of its other columns, or many, are amd-smi's. */
static bool is_header(struct csv_row *row, struct slice line)
{
	AUTO_BUF plain = { 0 };
	size_t known = 0;
	size_t others = 0;

	if (!slice_find(line, S("gpu")) && !slice_find(line, S("GPU")) &&
	    !slice_find(line, S("Gpu")))
		return false;
	split_line(row, line);
	vec_each(cell, &row->cells) {
		struct metric metric = { plain_name(&plain, *cell) };

		/* A script's own table may have these too. */
		if (word_among(metric.name, S("timestamp,gpu,mem")))
			continue;
		if (amd_describe(&metric) || holds_no_number(metric.name))
			known++;
		else
			others++;
	}
	return find_column(row, "gpu") != SIZE_MAX && (known > others || known >= MANY_COLUMNS);
}

/* Takes a line that ends in LF, CR or both. */
static bool take_line(struct slice *text, struct slice *line)
{
	struct slice rest = *text;

	if (!slice_next(&rest, '\n', line))
		return false;
	slice_cut(&(struct slice){ line->ptr, line->len }, '\r', line);
	*text = slice_from(*text, line->len + 1);
	slice_skip(text, S("\n"));
	return true;
}

/* Leaves `head` at the line after the header. */
static bool find_header(struct slice *head, struct csv_row *header)
{
	struct slice line;

	for (int n = 0; n <= MOST_TITLES && take_line(head, &line); n++)
		if (is_header(header, line))
			return true;
	return false;
}

static int amd_csv_probe(const struct file_head *head, const struct file_info *file)
{
	AUTO_CSV_ROW header = { 0 };
	struct slice rest = head->text;

	return find_header(&rest, &header) && table_reader.probe(head, file) ? SURE : 0;
}

/* Older versions have the same columns in megabytes, which only the numbers show. */
static bool counts_gigabytes(const struct csv_row *header, struct slice rows)
{
	AUTO_CSV_ROW row = { 0 };
	struct slice line = S("");
	uint64_t total;

	if (find_column(header, "vram_free") != SIZE_MAX)
		return false;
	while (!slice_trim(line).len && take_line(&rows, &line))
		split_line(&row, line);
	return !slice_to_u64(csv_row_cell(&row, find_column(header, "vram_total")), &total) ||
	       total < MOST_GIGABYTES;
}

static void *amd_csv_open(struct slice head, const struct file_info *file)
{
	static const struct table_dialect usual = { "amd-smi", define_usual, NULL, "" };
	static const struct table_dialect brief = { "amd-smi", define_brief, NULL, "" };
	static const struct table_dialect sensors = { "amd-smi", define_sensors, NULL, "" };
	AUTO_CSV_ROW header = { 0 };
	struct slice rows = head;

	if (!find_header(&rows, &header))
		return table_open_as(&usual, head, file);
	if (find_column(&header, "hotspot") != SIZE_MAX)
		return table_open_as(&sensors, head, file);
	return table_open_as(counts_gigabytes(&header, rows) ? &brief : &usual, head, file);
}

const struct reader amd_smi_csv_reader = {
	.name = "amd-smi-csv",
	.summary = "the CSV of amd-smi monitor and amd-smi metric",
	.kind = READS_COUNTERS,
	.probe = amd_csv_probe,
	.open = amd_csv_open,
	.close = table_close,
	.read = table_read,
};

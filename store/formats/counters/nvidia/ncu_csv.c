/* ncu --csv: a row for each value (details, summaries) or for each launch (--page raw). */
#include "formats/counters/nvidia/ncu.h"
#include "formats/counters/plain_value.h"

static const char *const column_names[NCU_COLUMNS] = {
	[NCU_ID] = "ID",
	[NCU_PROCESS] = "Process ID",
	[NCU_HOST] = "Host Name",
	[NCU_KERNEL] = "Kernel Name",
	[NCU_TIME] = "Kernel Time",
	[NCU_STREAM] = "Stream",
	[NCU_BLOCK] = "Block Size",
	[NCU_GRID] = "Grid Size",
	[NCU_DEVICE] = "Device",
	[NCU_CC] = "CC",
	[NCU_INVOCATIONS] = "Invocations",
	[NCU_SECTION] = "Section Name",
	[NCU_NAME] = "Metric Name",
	[NCU_UNIT] = "Metric Unit",
	[NCU_VALUE] = "Metric Value",
	[NCU_AVERAGE] = "Average",
};

/* The delimiter if the line is a header, else 0. A spreadsheet may have saved it again. */
static char header_delimiter(struct slice line)
{
	slice_skip(&line, S("\""));
	if (!slice_skip(&line, S("ID")) && !slice_skip(&line, S("Process ID")))
		return 0;
	slice_skip(&line, S("\""));
	if (!line.len || !slice_has(S(",;\t"), *line.ptr) || !slice_find(line, S("Process Name")) ||
	    !slice_find(line, S("Kernel Name")))
		return 0;
	return *line.ptr;
}

bool ncu_csv_begins(struct slice line)
{
	return header_delimiter(line);
}

void ncu_csv_release(struct ncu_csv *csv)
{
	buf_release(&csv->names);
	buf_release(&csv->units);
	buf_release(&csv->launch);
	csv_row_release(&csv->name_row);
	csv_row_release(&csv->unit_row);
}

static void keep_row(struct csv_row *row, struct buf *text, struct slice line, char delimiter)
{
	buf_set(text, line);
	line = buf_slice(text);
	if (csv_row_split(row, &line, 1, delimiter) != ROW_OK)
		row->cells.len = 0;
}

static void take_header(struct ncu *n, struct slice line)
{
	struct ncu_csv *csv = &n->csv;

	csv->delimiter = header_delimiter(line);
	keep_row(&csv->name_row, &csv->names, line, csv->delimiter);
	csv->width = csv_row_extent(&csv->name_row);
	csv->unit_row.cells.len = csv->launch.len = csv->first_metric = 0;
	for (size_t i = 0; i < NCU_COLUMNS; i++) {
		csv->at[i] = csv_row_find(&csv->name_row, column_names[i]);
		if (csv->at[i] != SIZE_MAX)
			csv->first_metric = MAX(csv->first_metric, csv->at[i] + 1);
	}
	if (csv->at[NCU_VALUE] == SIZE_MAX)
		csv->at[NCU_VALUE] = csv->at[NCU_AVERAGE];
	n->block++;
	n->text.in_launch = false;
}

static struct slice cell_of(const struct ncu *n, enum ncu_column column)
{
	return csv_row_cell(&n->tool.row, n->csv.at[column]);
}

static void start_launch(struct ncu *n)
{
	ncu_start_launch(n,
			 &(struct ncu_launch){ cell_of(n, NCU_KERNEL), cell_of(n, NCU_ID),
					       cell_of(n, NCU_INVOCATIONS), cell_of(n, NCU_DEVICE),
					       cell_of(n, NCU_HOST), cell_of(n, NCU_TIME) });
}

static void follow_launch(struct ncu *n)
{
	AUTO_BUF key = { 0 };

	for (enum ncu_column column = NCU_ID; column < NCU_SECTION; column++) {
		buf_add(&key, cell_of(n, column));
		buf_addc(&key, '\n');
	}
	if (slice_eq(buf_slice(&key), buf_slice(&n->csv.launch)))
		return;
	buf_set(&n->csv.launch, buf_slice(&key));
	start_launch(n);
}

/*
 * Whether a value's row has the right cells. It lacks the columns that rules have. A row that has
 * lost a cell shows it by a number in the place of its unit.
 */
static bool long_row_fits(const struct ncu *n)
{
	const struct ncu_csv *csv = &n->csv;
	const struct csv_row *row = &n->tool.row;
	size_t value = csv->at[NCU_VALUE];
	struct slice unit = cell_of(n, NCU_UNIT);

	if (row->cells.len <= value || csv_row_extent(row) > csv->width)
		return false;
	if (slice_eq(csv_row_cell(&csv->name_row, value + 1), S("Rule Name")) &&
	    csv_row_extent(row) > value + 1)
		return false;
	return cell_of(n, NCU_NAME).len &&
	       (cell_of(n, NCU_VALUE).len || !unit.len || !is_digit(*unit.ptr));
}

static void take_long_row(struct ncu *n)
{
	size_t value = n->csv.at[NCU_VALUE];
	bool is_rule = n->tool.row.cells.len > value && !cell_of(n, NCU_NAME).len &&
		       !cell_of(n, NCU_UNIT).len && !cell_of(n, NCU_VALUE).len;

	if (is_rule)
		return;
	if (!long_row_fits(n)) {
		plain_warn_ragged(n->tool.sink, MIN(value, n->csv.width - 1) + 1,
				  csv_row_extent(&n->tool.row));
		return;
	}
	follow_launch(n);
	ncu_line_value(n, cell_of(n, NCU_SECTION),
		       (struct metric){ cell_of(n, NCU_NAME), cell_of(n, NCU_UNIT) },
		       cell_of(n, NCU_VALUE));
}

static void take_raw_row(struct ncu *n)
{
	const struct ncu_csv *csv = &n->csv;
	const struct csv_row *row = &n->tool.row;

	if (row->cells.len < csv->width || csv_row_extent(row) > csv->width) {
		plain_warn_ragged(n->tool.sink, csv->width, row->cells.len);
		return;
	}
	start_launch(n);
	ncu_start_values(n);
	for (size_t i = csv->first_metric; i < csv->width; i++) {
		struct metric metric = { csv->name_row.cells.at[i],
					 csv_row_cell(&csv->unit_row, i) };

		ncu_value(n, metric, row->cells.at[i]);
	}
}

static bool is_units(const struct ncu_csv *csv, struct slice line)
{
	for (int i = 0; i < 2; i++) {
		slice_skip(&line, S("\"\""));
		if (!slice_skip(&line, (struct slice){ &csv->delimiter, 1 }))
			return false;
	}
	return !csv->unit_row.cells.len && !csv->launch.len;
}

/* A row starts with a number, and is quoted if its header is. */
static bool is_row(struct ncu *n, struct slice line)
{
	const struct ncu_csv *csv = &n->csv;
	bool quoted = *csv->names.at == '"';
	struct slice rest = line;
	uint64_t id;

	if (slice_skip(&rest, S("\"")) && slice_take_u64(&rest, &id))
		return slice_skip(&rest, S("\"")) && rest.len && *rest.ptr == csv->delimiter;
	if (!slice_take_u64(&rest, &id) || !rest.len || *rest.ptr != csv->delimiter)
		return false;
	if (quoted)
		return slice_has(rest, '"');
	/* The program's own rows of numbers have no kernel's name. */
	if (csv_row_split(&n->tool.row, &line, 1, csv->delimiter) != ROW_OK)
		return true;

	struct slice kernel = cell_of(n, NCU_KERNEL);

	return kernel.len && !is_digit(*kernel.ptr) && *kernel.ptr != '-';
}

bool ncu_csv_take(struct ncu *n, struct slice line)
{
	struct ncu_csv *csv = &n->csv;

	if (header_delimiter(line)) {
		gpu_header(&n->tool);
		take_header(n, line);
		return true;
	}
	if (!csv->width)
		return false;

	bool raw = csv->at[NCU_NAME] == SIZE_MAX;

	if (raw && is_units(csv, line)) {
		gpu_header(&n->tool);
		keep_row(&csv->unit_row, &csv->units, line, csv->delimiter);
		return true;
	}
	if (!is_row(n, line))
		return false;
	/* A rule's advice may run over several lines. */
	if (!raw && slice_find(line, S(",\"\",\"\",\"\",\"")) &&
	    csv_row_split(&n->tool.row, &line, 1, csv->delimiter) == ROW_UNFINISHED)
		return true;
	if (gpu_split(&n->tool, line, csv->delimiter))
		(raw ? take_raw_row : take_long_row)(n);
	return true;
}

#include "formats/nodes/table_columns.h"

enum { FOREIGN = CELLS, UNUSED_COLUMN };

static const struct {
	const char *name;
	int column;
} names[] = {
	{ "NodeName", CELL_NODES },
	{ "NODELIST", CELL_NODES },
	{ "HOSTNAMES", CELL_NODES },
	{ "State", CELL_STATE },
	{ "STATECOMPLETE", CELL_STATE },
	{ "Reason", CELL_REASON },
	{ "TimeStart", CELL_START },
	{ "Start", CELL_START },
	{ "TimeEnd", CELL_END },
	{ "End", CELL_END },
	{ "TIMESTAMP", CELL_SINCE },
	/* sacct and squeue print nodes, states and reasons too, but of jobs. */
	{ "JobID", FOREIGN },
	{ "JobIDRaw", FOREIGN },
	{ "JobName", FOREIGN },
	{ "ExitCode", FOREIGN },
	{ "ST", FOREIGN },
};

/* Compares letters alone, as older versions print `Node Name`. */
static bool is_named(struct slice cell, const char *name)
{
	for (size_t i = 0; i < cell.len; i++)
		if (cell.ptr[i] != ' ' && cell.ptr[i] != '_' &&
		    (!*name || to_lower(cell.ptr[i]) != to_lower(*name++)))
			return false;
	return !*name;
}

static int column_named(struct slice cell)
{
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (is_named(cell, names[i].name))
			return names[i].column;
	return UNUSED_COLUMN;
}

static void split_words(struct csv_row *row, struct slice line)
{
	row->cells.len = 0;
	for (struct slice word; (word = slice_take_word(&line)).len;)
		vec_push(&row->cells, word);
}

/* Some names of sacctmgr are two words. */
static void join_names(struct csv_row *row)
{
	static const char *const pairs[] = { "NodeName", "TimeStart", "TimeEnd", "ClusterNodes" };
	size_t kept = 0;

	vec_each(word, &row->cells) {
		struct slice both =
			kept ? slice_between(row->cells.at[kept - 1].ptr, slice_end(*word)) : S("");
		bool is_pair = false;

		for (size_t i = 0; kept && i < COUNT_OF(pairs); i++)
			is_pair |= is_named(both, pairs[i]) &&
				   both.len == row->cells.at[kept - 1].len + 1 + word->len;
		kept -= is_pair;
		row->cells.at[kept++] = is_pair ? both : *word;
	}
	row->cells.len = kept;
}

static void note_places(struct node_columns *columns, const struct csv_row *row, struct slice line)
{
	for (size_t i = 0; i < columns->count; i++) {
		columns->places[i].start = (size_t)(row->cells.at[i].ptr - line.ptr);
		columns->places[i].end = columns->places[i].start + row->cells.at[i].len;
	}
}

static bool take_names(struct node_columns *columns, const struct csv_row *row)
{
	int *index = columns->index;

	columns->count = row->cells.len;
	if (columns->count > NODE_COLUMNS)
		return false;
	for (int i = 0; i < CELLS; i++)
		index[i] = -1;
	for (size_t i = 0; i < columns->count; i++) {
		int column = column_named(row->cells.at[i]);

		if (column == FOREIGN)
			return false;
		/* A host's name need not be its node's. */
		if (column < CELLS &&
		    (index[column] < 0 || is_named(row->cells.at[index[column]], "HOSTNAMES")))
			index[column] = (int)i;
	}
	if (index[CELL_NODES] < 0)
		return false;
	if (columns_are_events(columns))
		return is_named(row->cells.at[index[CELL_NODES]], "NodeName") &&
		       (index[CELL_STATE] >= 0 || index[CELL_REASON] >= 0);
	return index[CELL_STATE] >= 0 || index[CELL_REASON] >= 0;
}

/* A quick first test, because every line at the start of every file is probed. */
static bool may_name_nodes(struct slice line)
{
	return !slice_find(line, S("\": ")) && /* a key of JSON */
	       (slice_find(line, S("ode")) || slice_find(line, S("ODE")) ||
		slice_find(line, S("HOSTN")));
}

bool node_columns_from_header(struct node_columns *columns, struct slice line)
{
	enum { LONGEST = 4096 };
	static const char delimiters[] = "|\t;,";
	struct node_columns found = { 0 };
	AUTO_CSV_ROW row = { 0 };

	if (!may_name_nodes(line))
		return false;
	/* The last one, NUL, stands for spaces. */
	for (size_t i = 0; line.len < LONGEST && i < sizeof(delimiters); i++) {
		found.delimiter = delimiters[i];
		if (!found.delimiter) {
			split_words(&row, line);
			join_names(&row);
		} else if (!slice_has(line, found.delimiter) ||
			   csv_row_split(&row, &line, 1, found.delimiter) != ROW_OK) {
			continue;
		}
		if (!take_names(&found, &row))
			continue;
		if (!found.delimiter)
			note_places(&found, &row, line);
		found.ends_in_pipe = slice_ends(slice_trim(line), S("|"));
		*columns = found;
		return true;
	}
	return false;
}

bool node_columns_take_rule(struct node_columns *columns, struct slice line)
{
	AUTO_CSV_ROW row = { 0 };

	if (line_is_rule(line))
		return true;
	for (size_t i = 0; i < line.len; i++)
		if (line.ptr[i] != '-' && line.ptr[i] != ' ')
			return false;
	split_words(&row, line);
	if (!columns->delimiter && row.cells.len == columns->count) {
		note_places(columns, &row, line);
		columns->is_ruled = true;
	}
	return true;
}

void node_row_release(struct node_row *row)
{
	csv_row_release(&row->all);
	buf_release(&row->reason);
}

/* False if text runs over the edge of a column. */
static bool split_ruled(struct csv_row *row, const struct node_columns *columns, struct slice line)
{
	row->cells.len = 0;
	for (size_t i = 0; i < columns->count; i++) {
		size_t end = columns->places[i].end;

		if (end < line.len && !is_space(line.ptr[end]))
			return false;
		vec_push(&row->cells,
			 slice_trim(slice_from(slice_head(line, end), columns->places[i].start)));
	}
	return true;
}

/* A word under no name belongs with the word before it. */
static void split_by_place(struct csv_row *row, const struct node_columns *columns,
			   struct slice line)
{
	size_t column = 0;

	row->cells.len = 0;
	while (row->cells.len < columns->count)
		vec_push(&row->cells, S(""));
	for (struct slice rest = line, word; (word = slice_take_word(&rest)).len;) {
		size_t end = (size_t)(slice_end(word) - line.ptr);

		while (column + 1 < columns->count && columns->places[column + 1].start < end)
			column++;

		struct slice *cell = &row->cells.at[column];

		*cell = cell->len ? slice_between(cell->ptr, slice_end(word)) : word;
	}
}

/* Slurm escapes nothing, so the cells that are too many are parts of the reason. */
static void join_reason(struct node_row *row, const struct node_columns *columns, size_t extra,
			bool in_line)
{
	const struct slice *parts = row->all.cells.at + columns->index[CELL_REASON];

	if (!columns->delimiter) {
		row->cells[CELL_REASON] = slice_between(parts[0].ptr, slice_end(parts[extra]));
		return;
	}
	buf_set(&row->reason, parts[0]);
	for (size_t i = 1; i <= extra; i++) {
		/* Parts that stand in the line keep the spaces between them. */
		buf_add(&row->reason, in_line ? slice_between(slice_end(parts[i - 1]), parts[i].ptr)
					      : (struct slice){ &columns->delimiter, 1 });
		buf_add(&row->reason, parts[i]);
	}
	row->cells[CELL_REASON] = buf_slice(&row->reason);
}

bool node_row_split(struct node_row *row, const struct node_columns *columns, struct slice line,
		    bool by_place)
{
	int reason = columns->index[CELL_REASON];

	if (columns->delimiter) {
		if (csv_row_split(&row->all, &line, 1, columns->delimiter) != ROW_OK)
			return false;
	} else if (!columns->is_ruled && by_place) {
		split_by_place(&row->all, columns, line);
	} else if (!columns->is_ruled || !split_ruled(&row->all, columns, line)) {
		split_words(&row->all, line);
	}
	if (row->all.cells.len < columns->count ||
	    (columns->ends_in_pipe && vec_last(&row->all.cells)->len))
		return false;

	/* Spreadsheets add empty cells at the end. Slurm's own rows have as many as the header. */
	size_t cells = columns->delimiter == '|' ? row->all.cells.len : csv_row_extent(&row->all);
	size_t extra = MAX(cells, columns->count) - columns->count;

	if (extra && reason < 0)
		return false;
	for (int i = 0; i < CELLS; i++) {
		int at = columns->index[i];

		row->cells[i] =
			at < 0 ? S("") : row->all.cells.at[(size_t)at + (at > reason ? extra : 0)];
	}
	if (extra)
		join_reason(row, columns, extra, !slice_has(line, '"'));
	return true;
}

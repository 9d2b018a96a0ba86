#include "formats/jobs/sacct/layout.h"

#include "parse/csv_row.h"

/* A column that we do not know may hold anything. */
static const struct slurm_field other = { "another column", SLURM_TEXT, SLURM_UNUSED };

struct slice sacct_line(struct slice line)
{
	line = without_bom(line);
	while (slice_chop(&line, S("\r")))
		continue;
	return line;
}

static bool add_column(struct sacct_layout *layout, struct slice cell)
{
	struct slice name;

	if (layout->count == SACCT_COLUMNS)
		return false;
	cell = slice_trim(cell);
	if (slice_skip(&cell, S("\"")))
		layout->quoted = slice_chop(&cell, S("\""));
	slice_cut(&cell, '%', &name);

	const struct slurm_field *field = slurm_field_named(name);

	layout->columns[layout->count++].field = field ? field : name.len ? &other : NULL;
	return true;
}

/* Finds the id, and tells sacct's columns from those of a table of counters that has job ids. */
static bool settle(struct sacct_layout *layout)
{
	size_t named = 0;
	size_t known = 0;
	bool has_id = false;
	bool has_state = false;

	for (size_t i = layout->count; i--;) {
		const struct slurm_field *field = layout->columns[i].field;

		if (!field) {
			layout->columns[i].field = named ? &other : NULL;
			continue;
		}
		named++;
		known += field != &other;
		has_state |= field->type == SLURM_STATE;
		if (field->type == SLURM_ID || (field->type == SLURM_RAW_ID && !has_id)) {
			layout->id = i;
			has_id = true;
		}
	}
	return has_id && known >= 2 && (has_state ? known * 2 > named : known * 4 > named * 3);
}

static bool set_delimiter(struct sacct_layout *layout, struct slice delimiter)
{
	if (!delimiter.len || delimiter.len > SACCT_DELIMITER_BYTES)
		return false;
	memcpy(layout->delimiter, delimiter.ptr, delimiter.len);
	layout->delimiter_len = delimiter.len;
	/* What spreadsheets save. Between bars, a quote is part of the text. */
	layout->quoted = delimiter.len == 1 && slice_has(S(",;\t"), *delimiter.ptr);
	return true;
}

static bool from_delimited(struct sacct_layout *layout, struct slice line, struct slice delimiter)
{
	struct sacct_layout found = { 0 };

	if (!set_delimiter(&found, delimiter))
		return false;
	for (bool more = true; more;) {
		struct slice cell;

		more = sacct_cut(&line, delimiter, &cell);
		found.padded |= slice_trim(cell).len != cell.len;
		if (!add_column(&found, cell))
			return false;
	}
	found.quoted &= delimiter.len == 1;
	if (!settle(&found))
		return false;
	*layout = found;
	return true;
}

static bool from_dashes(struct sacct_layout *layout, struct slice names, struct slice dashes)
{
	if (!slice_starts(slice_trim(dashes), S("-")))
		return false;

	struct sacct_layout found = { 0 };
	struct slice rest = dashes;

	for (struct slice run; slice_next(&rest, ' ', &run);) {
		size_t start = (size_t)(run.ptr - dashes.ptr);

		if (!run.len)
			continue;
		if (*run.ptr != '-' ||
		    !add_column(&found, slice_head(slice_from(names, start), run.len)))
			return false;
		found.columns[found.count - 1].start = start;
		found.columns[found.count - 1].width = run.len;
	}
	if (!settle(&found))
		return false;
	*layout = found;
	return true;
}

static bool is_delimiter_byte(char c)
{
	return !is_letter(c) && !is_digit(c) && c != '"';
}

/* Where the name JobID stands, in any case; or NULL. */
static const char *find_id(struct slice line)
{
	const char *first = NULL;

	for (const char *initial = "Jj"; *initial; initial++) {
		struct slice rest = line;
		struct slice before;

		while (slice_cut(&rest, *initial, &before))
			if (slice_eq_nocase(slice_head(rest, 4), S("obid")) &&
			    (!first || slice_end(before) < first))
				first = slice_end(before);
	}
	return first;
}

/* What stands between the name at `id` and its neighbour. */
static struct slice beside_id(struct slice line, const char *id, bool after)
{
	const char *start = id;

	while (after && start < slice_end(line) && !is_delimiter_byte(*start))
		start++;
	if (!after && id > line.ptr && start[-1] == '"')
		start--;

	const char *end = start;

	while (after && end < slice_end(line) && is_delimiter_byte(*end))
		end++;
	while (!after && start > line.ptr && is_delimiter_byte(start[-1]))
		start--;
	return slice_between(start, end);
}

bool sacct_layout_from_header(struct sacct_layout *layout, struct slice line, struct slice next)
{
	line = sacct_line(line);
	if (from_dashes(layout, line, sacct_line(next)))
		return true;
	if (slice_skip(&line, S("#")))
		slice_skip(&line, S(" "));

	const char *id = find_id(line);

	for (int before = 0; id && before < 2; before++) {
		struct slice run = beside_id(line, id, !before);
		struct slice mark = slice_has(run, '\t') ? S("\t") : slice_trim(run);

		if ((mark.len == 1 && from_delimited(layout, line, mark)) ||
		    from_delimited(layout, line, run) ||
		    (run.len > 1 && from_delimited(layout, line, slice_head(run, 1))))
			return true;
	}
	return false;
}

bool sacct_layout_from_names(struct sacct_layout *layout, struct slice names,
			     struct slice delimiter, bool trailing)
{
	struct sacct_layout found = { 0 };

	for (struct slice name; slice_next(&names, ',', &name);)
		if (!add_column(&found, name))
			return false;
	if ((trailing && !add_column(&found, S(""))) || !set_delimiter(&found, delimiter) ||
	    !settle(&found))
		return false;
	*layout = found;
	return true;
}

void sacct_layout_default_widths(struct sacct_layout *layout)
{
	from_dashes(
		layout,
		S("JobID           JobName  Partition    Account  AllocCPUS      State ExitCode"),
		S("------------ ---------- ---------- ---------- ---------- ---------- --------"));
}

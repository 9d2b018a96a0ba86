/* Finds where the rows of sacct -P start and end. */
#include "formats/jobs/sacct/table.h"

enum {
	MOST_LINES = 500,    /* of one row */
	MOST_LOOKALIKES = 8, /* lines in it that could be rows themselves */
	NEAR_IDS = 100,
	UNREADABLE = SACCT_COLUMNS,
};

static struct slice line_at(const struct sacct_table *t, size_t index)
{
	return sacct_line(t->window->lines[index]);
}

/* Fills the record, and returns the number of bad cells. `flawed` also reports lost cells. */
static size_t fill(struct sacct_table *t, const struct slice *cells, bool *flawed)
{
	size_t bad = 0;

	sacct_record_begin(t);
	*flawed = false;
	for (size_t c = 0; c < t->layout.count; c++) {
		const struct sacct_column *column = &t->layout.columns[c];

		if (column->field && !sacct_is_used(column))
			continue;

		enum slurm_verdict verdict = sacct_cell_set(&t->record, &t->layout, c, cells[c]);

		if (verdict == SLURM_BAD && (c == t->layout.id || !column->field))
			return UNREADABLE;
		bad += verdict == SLURM_BAD && !column->field->optional;
		*flawed |= verdict != SLURM_OK;
	}
	return bad;
}

/* Emits the record if no more than `tolerated` cells are bad. */
static bool emit(struct sacct_table *t, size_t first, size_t last, const struct slice *cells,
		 size_t tolerated)
{
	bool flawed;

	if (fill(t, cells, &flawed) > tolerated)
		return false;
	sink_line(t->sink, last);
	for (size_t c = 0; flawed && c < t->layout.count; c++)
		if (sacct_is_used(&t->layout.columns[c]))
			sacct_warn_value(
				t, c, cells[c],
				sacct_cell_set(&t->split.scratch, &t->layout, c, cells[c]));
	if (slurm_record_finish(&t->record))
		claim_emit_rows(t->sink, t->file, t->window, first, last, &t->record.claim);
	return true;
}

static bool id_in_cell(struct sacct_table *t, struct slice cell, struct job_id *id)
{
	sacct_record_begin(t);
	if (sacct_cell_set(&t->record, &t->layout, t->layout.id, cell) != SLURM_OK)
		return false;
	*id = t->record.claim.id;
	return true;
}

/* Whether a whole id stands in its column, counting from the line's start. */
static bool id_in_line(struct sacct_table *t, struct slice line, struct job_id *id)
{
	struct slice cell = { 0 };

	for (size_t c = 0; c <= t->layout.id; c++)
		if (!sacct_cut(&line, sacct_delimiter(&t->layout), &cell) &&
		    c + 1 < t->layout.count)
			return false;
	return id_in_cell(t, cell, id);
}

/* Whether the line has a cell for each column, of which at most one is bad. */
static bool is_plain_row(struct sacct_table *t, struct slice line)
{
	bool flawed;

	return sacct_split_plainly(&t->split, &t->layout, line) &&
	       fill(t, t->split.pieces.at, &flawed) <= 1;
}

static bool has_quotes(const struct sacct_table *t, struct slice line)
{
	return t->layout.quoted && slice_has(line, '"');
}

static bool split_quoted(struct sacct_table *t, const struct slice *lines, size_t count,
			 enum row_status *status)
{
	*status = csv_row_split(&t->quoted, lines, count, *t->layout.delimiter);
	return *status == ROW_OK && t->quoted.cells.len == t->layout.count;
}

bool sacct_delimited_fits(struct sacct_table *t, struct slice line)
{
	enum row_status status;
	bool flawed;

	if (has_quotes(t, line) && split_quoted(t, &line, 1, &status))
		return fill(t, t->quoted.cells.at, &flawed) <= 1;
	return is_plain_row(t, line) ||
	       sacct_split_solve(&t->split, &t->layout, line) >= SPLIT_AMBIGUOUS;
}

/* Emits or reports the row that was just solved. */
static size_t take_solved(struct sacct_table *t, size_t first, size_t last,
			  enum split_result result)
{
	struct job_id id;
	size_t c = 0;

	if (result == SPLIT_ONE && emit(t, first, last, t->split.cells, 0))
		return last - first + 1;
	while (c + 1 < t->layout.count && !t->split.doubtful[c])
		c++;
	sink_line(t->sink, first);
	sink_warn(
		t->sink,
		"this row is ambiguous and makes no record: a cell holds `%.*s`, so %s can be read "
		"in several ways (sacct --delimiter or --json avoids that)",
		FMT(sacct_delimiter(&t->layout)), t->layout.columns[c].field->name);
	if (!t->split.doubtful[t->layout.id] && id_in_cell(t, t->split.cells[t->layout.id], &id))
		sacct_mention(t, first, last, id);
	return last - first + 1;
}

static enum split_result solve_lines(struct sacct_table *t, size_t first, size_t last)
{
	t->joined.len = 0;
	for (size_t i = first; i <= last; i++) {
		if (i > first)
			buf_addc(&t->joined, '\n');
		buf_add(&t->joined, line_at(t, i));
	}
	return sacct_split_solve(&t->split, &t->layout, buf_slice(&t->joined));
}

/* Whether a state or a time stands among the pieces that follow the first free text. */
static bool has_late_values(struct sacct_table *t)
{
	bool past = false;

	for (size_t i = 0; i < t->split.pieces.len; i++) {
		struct slice piece = t->split.pieces.at[i];
		struct stamp stamp;
		struct slice fraction;

		if (past && ((piece.len > 3 && state_from_word(piece)) ||
			     stamp_take(&piece, &stamp, &fraction)))
			return true;
		past |= i < t->layout.count && sacct_is_free(&t->layout.columns[i]);
	}
	return false;
}

/*
 * A damaged row before a whole one has the same bytes as a row whose name holds a newline and the
 * start of a row. This says whether the first is much the likelier.
 */
static bool looks_damaged(struct sacct_table *t, struct slice line, struct slice next)
{
	struct job_id id;
	struct job_id next_id;

	if (!id_in_line(t, line, &id) || !id_in_line(t, next, &next_id) ||
	    id.number == next_id.number || is_plain_row(t, line))
		return true;

	size_t end = MIN(t->split.pieces.len, t->layout.count) - 1;

	return has_late_values(t) ||
	       (!sacct_is_free(&t->layout.columns[end]) && next_id.number - id.number <= NEAR_IDS);
}

/* Where a row that starts on some line may end. */
struct row_ending {
	size_t last;
	bool found;
	bool lookalikes; /* it takes in lines that could be rows or headers */
	bool rival;      /* none is found, but it could end on `last`, which is a row by itself */
	bool starved;    /* the window ended first */
};

static struct row_ending find_ending(struct sacct_table *t, size_t first)
{
	struct row_ending e = { 0 };
	size_t lookalikes = 0;
	struct sacct_layout other;
	struct job_id id;

	for (size_t i = first + 1; i < first + MOST_LINES && lookalikes <= MOST_LOOKALIKES; i++) {
		if (i == t->window->count) {
			e.starved = !t->window->last;
			break;
		}

		struct slice line = line_at(t, i);
		bool plain = is_plain_row(t, line);
		bool row = plain || sacct_delimited_fits(t, line);
		bool damaged = row && looks_damaged(t, line_at(t, first), line);
		bool ends = (!row || !lookalikes) && !damaged &&
			    solve_lines(t, first, i) >= SPLIT_AMBIGUOUS;

		if (ends && !plain)
			return (struct row_ending){ i, true, row || lookalikes };
		if (ends)
			e = (struct row_ending){ i, .rival = true };
		if (!row && lookalikes && id_in_line(t, line, &id))
			break;
		lookalikes += row || sacct_layout_from_header(&other, line, S(""));
	}
	return e;
}

static size_t take_ending(struct sacct_table *t, size_t first, struct row_ending e)
{
	if (e.lookalikes) {
		sink_line(t->sink, first);
		sink_warn(t->sink,
			  "this line and the next %zu are read as one row, with newlines in a "
			  "cell, though some look like rows of their own",
			  e.last - first);
	}
	return take_solved(t, first, e.last, solve_lines(t, first, e.last));
}

static void mention_if_certain(struct sacct_table *t, size_t index)
{
	struct job_id id;

	for (size_t c = 0; c < t->layout.id; c++)
		if (sacct_is_free(&t->layout.columns[c]))
			return;
	if (id_in_line(t, line_at(t, index), &id))
		sacct_mention(t, index, index, id);
}

static size_t report_rivals(struct sacct_table *t, size_t first, size_t last)
{
	sink_line(t->sink, first);
	sink_warn(t->sink, "this row is ambiguous and makes no record: it is cut short, or a cell "
			   "holds a newline");
	sink_line(t->sink, last);
	sink_warn(t->sink, "this line makes no record, as it may be the rest of the row above");
	mention_if_certain(t, first);
	return last - first + 1;
}

static size_t report_damage(struct sacct_table *t, size_t index)
{
	const struct sacct_layout *layout = &t->layout;
	const struct slurm_field *last = layout->columns[layout->count - 1].field;
	struct slice line = line_at(t, index);
	bool counted = sacct_split_plainly(&t->split, layout, line);
	const struct slice *cells = t->split.pieces.at;
	size_t c = 0;

	if (counted && emit(t, index, index, cells, 1))
		return 1;
	/* The rest of a command that was typed over several lines. */
	if (t->split.pieces.len == 1 && last && !strcmp(last->name, "SubmitLine") &&
	    !is_digit(*line.ptr))
		return 1;
	while (counted && c < layout->count &&
	       sacct_cell_set(&t->split.scratch, layout, c, cells[c]) != SLURM_BAD)
		c++;
	sink_line(t->sink, index);
	if (counted && c < layout->count && layout->columns[c].field)
		sink_warn(t->sink, "this row makes no record: `%.*s` is no value for %s",
			  FMT(slice_head(cells[c], 60)), layout->columns[c].field->name);
	else
		sink_warn(t->sink,
			  "this line makes no record: its %zu cells do not fit the %zu columns",
			  t->split.pieces.len, layout->count);
	if (t->split.pieces.len * 2 >= layout->count)
		mention_if_certain(t, index);
	return 1;
}

/* A line may only look whole, if what follows starts no row and completes this one. */
static bool is_continued(struct sacct_table *t, size_t first, struct row_ending *e)
{
	struct sacct_layout other;
	struct job_id id;

	if (first + 1 == t->window->count)
		return false;

	struct slice next = line_at(t, first + 1);

	if (id_in_line(t, next, &id) || sacct_split_plainly(&t->split, &t->layout, next) ||
	    has_quotes(t, next) || sacct_delimited_fits(t, next) ||
	    sacct_split_solve(&t->split, &t->layout, next) == SPLIT_OPEN ||
	    sacct_layout_from_header(&other, next, S("")))
		return false;
	*e = find_ending(t, first);
	if (!e->found || e->lookalikes)
		return false;
	e->lookalikes = true;
	/* A line with all its cells is a damaged row of its own. */
	return !sacct_split_plainly(&t->split, &t->layout, line_at(t, e->last));
}

size_t sacct_delimited_read(struct sacct_table *t, size_t first)
{
	const struct window *w = t->window;
	struct slice line = line_at(t, first);
	struct row_ending e = { 0 };
	enum row_status status = ROW_OK;

	if (has_quotes(t, line) && split_quoted(t, w->lines + first, w->count - first, &status) &&
	    emit(t, first, first + t->quoted.lines - 1, t->quoted.cells.at, 1))
		return t->quoted.lines;
	if (status == ROW_UNFINISHED && !w->last)
		return 0;
	if (is_continued(t, first, &e) && sacct_delimited_fits(t, line))
		return take_ending(t, first, e);
	if (sacct_split_plainly(&t->split, &t->layout, line) &&
	    emit(t, first, first, t->split.pieces.at, 0))
		return 1;

	enum split_result result = sacct_split_solve(&t->split, &t->layout, line);

	if (result >= SPLIT_AMBIGUOUS)
		return take_solved(t, first, first, result);
	if (result == SPLIT_NONE)
		return report_damage(t, first);
	e = find_ending(t, first);
	if (e.starved)
		return 0;
	if (e.found)
		return take_ending(t, first, e);
	return e.rival ? report_rivals(t, first, e.last) : report_damage(t, first);
}

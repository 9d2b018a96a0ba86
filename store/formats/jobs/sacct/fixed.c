/* Rows of sacct's default output: columns of fixed width, where `+` ends a value that is cut. */
#include "formats/jobs/sacct/table.h"

static size_t row_width(const struct sacct_layout *layout)
{
	const struct sacct_column *last = &layout->columns[layout->count - 1];

	return last->start + last->width;
}

static struct slice cell_of(const struct sacct_column *column, struct slice row)
{
	return slice_trim(slice_head(slice_from(row, column->start), column->width));
}

static bool is_cut(const struct sacct_column *column, struct slice cell)
{
	return cell.len == column->width && slice_ends(cell, S("+"));
}

/* Whether spaces separate the row's cells. Its end may lack blanks, but not half of a value. */
static bool is_aligned(const struct sacct_layout *layout, struct slice row)
{
	for (size_t c = 0; c < layout->count; c++) {
		const struct sacct_column *column = &layout->columns[c];
		size_t end = column->start + column->width;
		bool empty = !cell_of(column, row).len;

		if (end < row.len && row.ptr[end] != ' ')
			return false;
		if (end > row.len && !empty && row.ptr[column->start] == ' ')
			return false;
		if (empty && column->field && column->field->type == SLURM_STATE)
			return false;
	}
	return !slice_trim(slice_from(row, row_width(layout))).len;
}

/* If the cut falls in the step, the job is still known. Returns whether it is. */
static bool set_cut_id(struct sacct_table *t, struct slice cell)
{
	static const char *const steps[] = { "batch", "extern", "interactive" };
	struct slice job;

	cell.len--;
	if (!slice_cut(&cell, '.', &job) || !job.len ||
	    slurm_record_set(&t->record, t->layout.columns[t->layout.id].field, job) != SLURM_OK)
		return false;
	for (size_t i = 0; i < COUNT_OF(steps) && cell.len; i++)
		if (slice_starts(slice_of(steps[i]), cell))
			t->record.facts.texts[JOB_STEP] = slice_of(steps[i]);
	return true;
}

static void set_cut_value(struct slurm_record *record, const struct slurm_field *field,
			  struct slice cell)
{
	struct slice word;

	if (field->type == SLURM_STATE) {
		cell.len--;
		slice_cut(&cell, ' ', &word);
		record->facts.state = state_from_word(word);
	} else if (field->type <= SLURM_USER && (!field->optional || field->slot == JOB_QOS)) {
		slurm_record_set(record, field, cell);
		record->claim.rank = RANK_CUT;
	}
}

/* Returns the number of bad cells. With `warn`, it tells of each. */
static size_t fill(struct sacct_table *t, struct slice row, bool warn)
{
	size_t bad = 0;

	sacct_record_begin(t);
	for (size_t c = 0; c < t->layout.count; c++) {
		const struct sacct_column *column = &t->layout.columns[c];
		struct slice cell = cell_of(column, row);

		if (!sacct_is_used(column))
			continue;
		if (is_cut(column, cell)) {
			set_cut_value(&t->record, column->field, cell);
			continue;
		}

		enum slurm_verdict verdict = sacct_cell_set(&t->record, &t->layout, c, cell);

		bad += verdict != SLURM_BAD || column->field->optional ? 0
		       : c == t->layout.id                             ? 2
								       : 1;
		if (warn)
			sacct_warn_value(t, c, cell, verdict);
	}
	return bad;
}

bool sacct_fixed_fits(struct sacct_table *t, struct slice line)
{
	return is_aligned(&t->layout, line) && !fill(t, line, false);
}

static void emit(struct sacct_table *t, size_t first, size_t last, struct slice row)
{
	const struct sacct_column *column = &t->layout.columns[t->layout.id];
	struct slice id = cell_of(column, row);

	sink_line(t->sink, last);
	fill(t, row, true);

	bool cut_step = is_cut(column, id) && !t->record.has_id && set_cut_id(t, id);

	if (!slurm_record_finish(&t->record))
		sink_warn(t->sink,
			  "the job id `%.*s` is cut short, so this row makes no record (use sacct "
			  "-P)",
			  FMT(id));
	else if (cut_step && t->record.claim.kind != CLAIM_STEP)
		sacct_mention(t, first, last, t->record.claim.id);
	else
		claim_emit_rows(t->sink, t->file, t->window, first, last, &t->record.claim);
}

/* A newline in a name counts towards the width. Joins lines until they have a row's length. */
static size_t join(struct sacct_table *t, size_t first)
{
	size_t last = first;

	buf_set(&t->joined, sacct_line(t->window->lines[first]));
	while (t->joined.len < row_width(&t->layout) && last + 1 < t->window->count) {
		buf_addc(&t->joined, '\n');
		buf_add(&t->joined, sacct_line(t->window->lines[++last]));
	}
	return last;
}

size_t sacct_fixed_read(struct sacct_table *t, size_t first)
{
	struct slice line = sacct_line(t->window->lines[first]);
	size_t width = row_width(&t->layout);

	if (line.len < width && !sacct_fixed_fits(t, line)) {
		size_t last = join(t, first);

		if (t->joined.len < width && !t->window->last)
			return 0;
		if (t->joined.len >= width && sacct_fixed_fits(t, buf_slice(&t->joined))) {
			emit(t, first, last, buf_slice(&t->joined));
			return last - first + 1;
		}
	}
	if (is_aligned(&t->layout, line) && fill(t, line, false) <= 1) {
		emit(t, first, first, line);
		return 1;
	}
	sink_line(t->sink, first);
	sink_warn(t->sink, "this line makes no record: it does not fit the columns of the header");
	return 1;
}

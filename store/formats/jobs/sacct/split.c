#include "formats/jobs/sacct/split.h"

/* Delimiters inside the cells of one row, at most. */
enum { MOST_EXTRA = 2048 };

/*
 * A place is a column and the number of extra pieces that the columns before it took. It is marked
 * if valid cells lead to it from the row's start, and from it to the row's end.
 */
enum { FROM_START = 1, TO_END = 2 };

struct split_search {
	struct sacct_split *split;
	const struct sacct_layout *layout;
	size_t extra;
	bool soft; /* Slurm's own values may hold the delimiter */
	bool multiline;
};

void sacct_split_release(struct sacct_split *split)
{
	vec_release(&split->pieces);
	vec_release(&split->marks);
}

bool sacct_split_plainly(struct sacct_split *split, const struct sacct_layout *layout,
			 struct slice text)
{
	struct slice delimiter = sacct_delimiter(layout);
	bool more = true;

	for (split->pieces.len = 0; more && split->pieces.len <= layout->count + MOST_EXTRA;) {
		struct slice piece;

		more = sacct_cut(&text, delimiter, &piece);
		vec_push(&split->pieces, piece);
	}
	return split->pieces.len == layout->count;
}

enum slurm_verdict sacct_cell_set(struct slurm_record *record, const struct sacct_layout *layout,
				  size_t column, struct slice cell)
{
	const struct slurm_field *field = layout->columns[column].field;

	if (cell.len && (is_space(*cell.ptr) || is_space(cell.ptr[cell.len - 1])) &&
	    (!field || layout->padded || !slurm_is_free_text(field)))
		cell = slice_trim(cell);
	if (!field)
		return cell.len ? SLURM_BAD : SLURM_OK;
	if (column == layout->id && slurm_is_missing(cell))
		return SLURM_BAD;
	return cell.len ? slurm_record_set(record, field, cell) : SLURM_OK;
}

static uint8_t *mark(const struct split_search *s, size_t column, size_t extra)
{
	return &s->split->marks.at[column * (s->extra + 1) + extra];
}

static struct slice cell_at(const struct split_search *s, size_t column, size_t before,
			    size_t after)
{
	const struct slice *pieces = s->split->pieces.at + column;

	return slice_between(pieces[before].ptr, slice_end(pieces[after]));
}

/* The most extra pieces that can be used up once this column has taken its own. */
static size_t reach(const struct split_search *s, size_t column, size_t before)
{
	const struct slurm_field *field = s->layout->columns[column].field;

	if (!field || (!slurm_is_free_text(field) && !s->soft))
		return before;
	switch (field->type) {
	case SLURM_WORD: /* of which these two are lists */
		return field->slot == JOB_PARTITION || !strcmp(field->name, "Flags") ? s->extra
										     : before;
	case SLURM_AMOUNT:
		return slice_eq(sacct_delimiter(s->layout), S(",")) ? before
								    : MIN(before + 2, s->extra);
	case SLURM_USER:
	case SLURM_CLUSTER:
		return before;
	default:
		return s->extra;
	}
}

static bool fits(const struct split_search *s, size_t column, size_t before, size_t after)
{
	struct slice cell = cell_at(s, column, before, after);
	bool free_text = sacct_is_free(&s->layout->columns[column]);

	/* Nothing would show where a last cell with a newline ends. */
	if (free_text && column + 1 < s->layout->count)
		return true;
	return !(s->multiline && slice_has(cell, '\n')) &&
	       sacct_cell_set(&s->split->scratch, s->layout, column, cell) != SLURM_BAD;
}

/* Returns whether some column of free text can be reached. */
static bool walk_forwards(const struct split_search *s)
{
	size_t pieces = s->split->pieces.len;
	bool open = false;

	*mark(s, 0, 0) = FROM_START;
	for (size_t c = 0; c < s->layout->count; c++) {
		for (size_t before = 0; before <= s->extra && c + before < pieces; before++) {
			if (!*mark(s, c, before))
				continue;
			open |= sacct_is_free(&s->layout->columns[c]);
			for (size_t after = before, most = reach(s, c, before);
			     after <= most && c + after < pieces; after++)
				if (!*mark(s, c + 1, after) && fits(s, c, before, after))
					*mark(s, c + 1, after) = FROM_START;
		}
	}
	return open;
}

/* Settles one column, given the places after it. Returns whether it has only one value. */
static bool walk_back(const struct split_search *s, size_t c)
{
	bool found = false;
	bool same = true;

	for (size_t before = 0; before <= s->extra; before++) {
		if (!*mark(s, c, before))
			continue;
		for (size_t after = before, most = reach(s, c, before); after <= most; after++) {
			if (!(*mark(s, c + 1, after) & TO_END) || !fits(s, c, before, after))
				continue;

			struct slice cell = cell_at(s, c, before, after);

			same = same && (!found || slice_eq(cell, s->split->cells[c]));
			s->split->cells[c] = cell;
			*mark(s, c, before) |= TO_END;
			found = true;
		}
	}
	return same;
}

enum split_result sacct_split_solve(struct sacct_split *split, const struct sacct_layout *layout,
				    struct slice text)
{
	struct split_search s = { split, layout, .multiline = slice_has(text, '\n'),
				  .soft = layout->delimiter_len == 1 &&
					  slice_has(S(",: -_./=+"), *layout->delimiter) };

	sacct_split_plainly(split, layout, text);
	s.extra = split->pieces.len - MIN(split->pieces.len, layout->count);
	if (s.extra > MOST_EXTRA)
		return SPLIT_NONE;

	size_t places = (layout->count + 1) * (s.extra + 1);

	vec_reserve(&split->marks, places);
	memset(split->marks.at, 0, places);

	bool open = walk_forwards(&s);
	bool ambiguous = false;

	if (split->pieces.len < layout->count || !*mark(&s, layout->count, s.extra))
		return open ? SPLIT_OPEN : SPLIT_NONE;
	*mark(&s, layout->count, s.extra) |= TO_END;
	for (size_t c = layout->count; c--;) {
		split->doubtful[c] = !walk_back(&s, c) && sacct_is_used(&layout->columns[c]);
		/* Between commas a list of resources has no clear end, and we can do without it. */
		if (split->doubtful[c] &&
		    (layout->columns[c].field->optional ||
		     (s.soft && layout->columns[c].field->type == SLURM_TRES))) {
			split->doubtful[c] = false;
			split->cells[c] = S("");
		}
		ambiguous |= split->doubtful[c];
	}
	return ambiguous ? SPLIT_AMBIGUOUS : SPLIT_ONE;
}

#include "base/nearest.h"

enum { COMPARED_BYTES = 64 };

void nearest_release(struct nearest *n)
{
	buf_release(&n->best);
}

/* Levenshtein's, one row at a time. */
static size_t edit_distance(struct slice a, struct slice b)
{
	size_t row[COMPARED_BYTES + 1];

	for (size_t k = 0; k <= b.len; k++)
		row[k] = k;
	for (size_t i = 0; i < a.len; i++) {
		size_t diagonal = row[0]++;

		for (size_t k = 0; k < b.len; k++) {
			size_t replaced = diagonal + (to_lower(a.ptr[i]) != to_lower(b.ptr[k]));

			diagonal = row[k + 1];
			row[k + 1] = MIN(replaced, MIN(row[k], diagonal) + 1);
		}
	}
	return row[b.len];
}

void nearest_offer(struct nearest *n, struct slice name)
{
	struct slice wanted = slice_head(n->wanted, COMPARED_BYTES);
	/* In half edits: a name that was only begun lies between one typing error and two. */
	size_t distance = 2 * edit_distance(wanted, slice_head(name, COMPARED_BYTES));

	if (wanted.len && !edit_distance(wanted, slice_head(name, wanted.len)))
		distance = MIN(distance, 3);

	if (!n->best.len || distance < n->distance) {
		buf_set(&n->best, name);
		n->distance = distance;
	}
}

const char *nearest_hint(struct nearest *n)
{
	AUTO_BUF name = n->best;

	n->best = (struct buf){ 0 };
	if (name.len)
		buf_printf(&n->best, "; the nearest is \"%.*s\"", FMT(buf_slice(&name)));
	return buf_string(&n->best);
}

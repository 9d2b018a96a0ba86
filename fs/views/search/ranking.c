#include "fs/views/search/ranking.h"

#include <math.h>

#include "base/wire.h"
#include "fs/views/cells.h"

void ranking_release(struct ranking *r)
{
	sorter_free_p(&r->rows);
	buf_release(&r->key);
	buf_release(&r->row);
}

/* Returns the bits of the score as it is shown, so that rows that look tied are in order of id. */
static uint64_t put_score_cell(struct buf *row, double score)
{
	size_t start = row->len;
	uint64_t bits;

	/* Seven digits, and no exponent, which sort -n would misread. */
	int decimals = score == floor(score) ? 0 : 6 - (int)floor(log10(score));

	buf_printf(row, "%.*f", MAX(decimals, 0), score);
	score = strtod(buf_string(row) + start, NULL);
	buf_addc(row, '\t');
	memcpy(&bits, &score, sizeof(bits));
	return score < 0 ? ~bits : bits | (uint64_t)1 << 63;
}

/* In an id that starts with a digit, such as 7_10, numbers sort by value. Others sort by bytes. */
static void put_id_key(struct buf *key, struct slice id)
{
	bool numeric = id.len && is_digit(*id.ptr);

	while (numeric && id.len) {
		size_t digits = 0;

		while (digits < id.len && is_digit(id.ptr[digits]))
			digits++;
		if (digits) {
			buf_addc(key, '0');
			put_fixed(key, digits, 2);
		}
		buf_add(key, slice_head(id, MAX(digits, 1)));
		id = slice_from(id, MAX(digits, 1));
	}
	buf_add(key, id);
}

int ranking_add(struct ranking *r, const struct hit *hit, struct error *err)
{
	if (!r->rows)
		r->rows = sorter_new(SORTER_MEMORY);
	r->key.len = r->row.len = 0;
	put_text_cell(&r->row, hit->id);
	put_integer_cell(&r->row, hit->matched);
	put_fixed(&r->key, ~hit->matched, 4);
	put_fixed(&r->key, ~put_score_cell(&r->row, hit->score), 8);
	put_id_key(&r->key, hit->id);
	put_text_cell(&r->row, hit->title);
	end_row(&r->row);
	return sorter_add(r->rows, buf_slice(&r->key), buf_slice(&r->row), err);
}

int ranking_write(struct ranking *r, struct rendering *rendering, struct error *err)
{
	struct slice key;
	struct slice row;
	int found = 0;

	buf_adds(rendering_text(rendering), "id\tmatched\tscore\ttitle\n");
	while (r->rows && (found = sorter_next(r->rows, &key, &row, err)) > 0) {
		buf_add(rendering_text(rendering), row);
		TRY(rendering_drain(rendering, err));
	}
	return found;
}

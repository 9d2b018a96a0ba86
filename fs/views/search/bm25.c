#include "fs/views/search/bm25.h"

#include <math.h>

#include "base/cancel.h"
#include "base/wire.h"
#include "fs/views/search/ranking.h"

#define SATURATION 1.2     /* k1 */
#define LENGTH_WEIGHT 0.75 /* b */

void bm25_release(struct bm25 *b)
{
	sorter_free_p(&b->waiting);
	buf_release(&b->record);
}

int bm25_add(struct bm25 *b, const struct document *document, struct error *err)
{
	struct buf *record = &b->record;

	record->len = 0;
	put_text(record, document->id);
	put_text(record, document->title);
	put_uint(record, document->length);

	size_t bare = record->len;

	for (uint32_t stem = 0; stem < intern_count(&b->words->stems); stem++) {
		if (!document->frequencies[stem])
			continue;
		b->holders[stem]++;
		put_uint(record, stem);
		put_uint(record, document->frequencies[stem]);
	}
	if (record->len == bare)
		return 0;
	if (!b->waiting)
		b->waiting = sorter_new(SORTER_MEMORY);
	return sorter_add(b->waiting, S(""), buf_slice(record), err);
}

static struct hit score(const struct bm25 *b, struct wire record)
{
	double documents = (double)b->corpus.documents;
	struct hit hit = { .id = get_text(&record) };

	hit.title = get_text(&record);

	double relative_length = (double)get_uint(&record) * documents / (double)b->corpus.length;
	double damping = SATURATION * (1 - LENGTH_WEIGHT + LENGTH_WEIGHT * relative_length);

	for (; record.in.len; hit.matched++) {
		double holders = (double)b->holders[get_uint(&record)];
		double frequency = (double)get_uint(&record);
		double rarity = log1p((documents - holders + 0.5) / (holders + 0.5));

		hit.score += rarity * frequency * (SATURATION + 1) / (frequency + damping);
	}
	return hit;
}

int bm25_write(struct bm25 *b, struct rendering *rendering, struct error *err)
{
	AUTO_RANKING ranking = { 0 };
	struct wire record = { 0 };
	struct slice key;
	int found = 0;

	while (b->waiting && (found = sorter_next(b->waiting, &key, &record.in, err)) > 0) {
		struct hit hit = score(b, record);

		TRY(cancel_check(err));
		TRY(ranking_add(&ranking, &hit, err));
	}
	TRY(found);
	return ranking_write(&ranking, rendering, err);
}

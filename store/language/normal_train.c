/* Counts lines by message, messages by wording, and wordings by trigram: each step is the rarer. */
#include "base/cancel.h"
#include "base/wire.h"
#include "language/normal.h"
#include "language/normal_wording.h"

enum {
	WORDING_BYTES = 4 << 20,
	MOST_WORDINGS = 1 << 16,
	PENDING_COUNTS = 4 * MOST_COUNTS,
	/* Past this many, lines below warning are sampled. Rare severe ones must not be missed. */
	MOST_LINES = 4 << 20,
};

struct repeats {
	uint32_t host;
	uint64_t lines;
};

struct normal_trainer {
	struct symbols symbols;
	struct scan scan;
	VEC(struct repeats) messages; /* of the scan's segment */
	struct interner wordings;
	VEC(uint64_t) wording_lines;
	struct counts trigrams, hashes;
	struct buf wording;
};

static void trainer_release(struct normal_trainer *t)
{
	scan_release(&t->scan);
	vec_release(&t->messages);
	intern_release(&t->wordings);
	vec_release(&t->wording_lines);
	vec_release(&t->trigrams);
	vec_release(&t->hashes);
	buf_release(&t->wording);
	symbols_release(&t->symbols);
}

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct key_count *)a)->key, ((const struct key_count *)b)->key);
}

static int commonest_first(const void *left, const void *right)
{
	const struct key_count *a = left;
	const struct key_count *b = right;

	return a->lines != b->lines ? COMPARE(b->lines, a->lines) : by_key(a, b);
}

/* Leaves each key once and in order, without the rarest if there are too many. */
static void merge_counts(struct counts *counts)
{
	size_t kept = 0;

	vec_sort(counts, by_key);
	vec_each(next, counts) {
		if (kept && counts->at[kept - 1].key == next->key)
			counts->at[kept - 1].lines += next->lines;
		else
			counts->at[kept++] = *next;
	}
	counts->len = kept;
	if (kept <= MOST_COUNTS)
		return;
	vec_sort(counts, commonest_first);
	counts->len = MOST_COUNTS;
	vec_sort(counts, by_key);
}

static int count_trigrams(struct normal_trainer *t, struct error *err)
{
	for (uint32_t id = 0; id < t->wording_lines.len; id++) {
		struct slice wording = intern_text(&t->wordings, id);
		uint64_t lines = t->wording_lines.at[id];
		uint64_t trigram = TRIGRAM_START;

		vec_push(&t->hashes, (struct key_count){ wording_hash(wording), lines });
		symbols_read(&t->symbols, wording);
		vec_each(symbol, &t->symbols.ids) {
			trigram = trigram_next(trigram, *symbol);
			vec_push(&t->trigrams, (struct key_count){ trigram, lines });
		}
		if (t->trigrams.len >= PENDING_COUNTS) {
			merge_counts(&t->trigrams);
			merge_counts(&t->hashes);
			TRY(cancel_check(err));
		}
	}
	intern_clear(&t->wordings);
	t->wording_lines.len = 0;
	return 0;
}

static int count_wording(struct normal_trainer *t, uint32_t message, struct error *err)
{
	struct repeats *repeats = &t->messages.at[message];

	if (!repeats->lines)
		return 0;
	TRY(wording_by_key(&t->scan, (struct wording_key){ message, repeats->host }, &t->wording,
			   err));

	uint32_t id = intern(&t->wordings, buf_slice(&t->wording));

	if (id == t->wording_lines.len)
		vec_push(&t->wording_lines, 0);
	t->wording_lines.at[id] += repeats->lines;
	repeats->lines = 0;
	if (t->wordings.text.len < WORDING_BYTES && t->wording_lines.len < MOST_WORDINGS)
		return 0;
	return count_trigrams(t, err);
}

static int count_line(struct normal_trainer *t, uint32_t line, uint64_t weight, struct error *err)
{
	struct wording_key key;

	TRY(wording_key_of(&t->scan, line, &key, err));
	if (t->messages.at[key.message].host != key.host)
		TRY(count_wording(t, key.message, err));
	t->messages.at[key.message].host = key.host;
	t->messages.at[key.message].lines += weight;
	return 0;
}

/* Of the lines below warning, one page in `stride` stands for the others. */
static int count_segment(struct normal_trainer *t, const struct lineset *set, uint64_t stride,
			 struct error *err)
{
	const struct segment *segment = t->scan.segment;
	uint64_t first_page = segment->id / PAGE_LINES;

	vec_reserve(&t->messages, segment->messages);
	memset(t->messages.at, 0, segment->messages * sizeof(*t->messages.at));
	lineset_each(line, set) {
		uint32_t flags;

		TRY(scan_value(&t->scan, COLUMN_FLAGS, line, &flags, err));
		if ((flags & FLAG_LEVEL) >= LEVEL_WARNING)
			TRY(count_line(t, line, 1, err));
		else if (stride == 1 || (first_page + line / PAGE_LINES) % stride == 0)
			TRY(count_line(t, line, stride, err));
	}
	for (uint32_t message = 0; message < segment->messages; message++)
		TRY(count_wording(t, message, err));
	return 0;
}

static void put_counts(struct buf *blob, struct counts *counts)
{
	uint64_t previous = 0;

	merge_counts(counts);
	put_uint(blob, counts->len);
	vec_each(count, counts) {
		put_uint(blob, count->key - previous);
		put_uint(blob, count->lines);
		previous = count->key;
	}
}

int normal_train(const struct selection *selection, const struct vocabulary *vocabulary,
		 struct buf *blob, struct error *err)
{
	AUTO(trainer_release)
	struct normal_trainer t = { symbols_open(vocabulary), { selection->snapshot } };
	uint64_t stride = selection->total.lines_end / MOST_LINES + 1;
	struct lineset set;

	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &t.scan, &set, err));
		TRY(count_segment(&t, &set, stride, err));
	}
	TRY(count_trigrams(&t, err));
	put_uint(blob, vocabulary_size(vocabulary));
	put_counts(blob, &t.trigrams);
	put_counts(blob, &t.hashes);
	return 0;
}

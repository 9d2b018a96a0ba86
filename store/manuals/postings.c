#include "manuals/postings.h"

#include "base/cancel.h"
#include "base/escape.h"
#include "base/parallel_for.h"
#include "base/sorter.h"
#include "base/wire.h"
#include "text/short_key.h"
#include "text/stem.h"
#include "text/token.h"

enum { TEXT_STEP = 16 << 10, MOST_TOKENS = 1 << 15, MOST_TOKEN_BYTES = 4 << 20 };
enum { MOST_TALLIES = 1 << 15, RECENT_BITS = 12 };
/* Room for a buffer that one thread keeps writing, to keep it off the other's cache lines. */
enum { APART = 2048 };
/* A stem's counts are sorted together for a group of sources, and added up in an array. */
enum { GROUP_SOURCES = 64 * 64, GROUP_BYTES = 3 };

/* Most tokens have come shortly before, and are quicker to find here than in `seen`. */
struct recent_token {
	struct short_key key;
	uint32_t tally;
	uint32_t round; /* it is outdated unless this is the counter's */
};

/* How often a token came in a stretch of one source. */
struct token_tally {
	uint64_t count;
	uint32_t source;
	uint32_t earlier; /* the token's tally before, plus 1; or 0 */
};

/* Counts a group of sources at a time, so that a token is stemmed and sorted less often. */
struct posting_counter {
	struct scan scan;
	struct sorter *sorted; /* from a stem, a NUL and a group to sources within it and counts */
	uint32_t source;
	struct buf text;
	struct tokens tokens;
	struct interner seen;
	VEC(uint32_t) latest; /* the tally of each of those, plus 1 */
	VEC(struct token_tally) tallies;
	struct recent_token *recent;
	uint32_t round; /* rises with each source, and when `seen` is emptied */
	struct buf key, value;

	/* The sorter's next pair, once all is counted. */
	struct slice next_key, next_value;
	bool has_next;
};

/* Each thread counts some spans, and their sorted counts are merged at the end. */
struct posting_counters {
	const struct selection *selection;
	struct posting_counter at[PARALLEL_THREADS];
};

static void counter_release(struct posting_counter *c)
{
	scan_release(&c->scan);
	sorter_free(c->sorted);
	free(c->recent);
	buf_release(&c->text);
	tokens_release(&c->tokens);
	intern_release(&c->seen);
	vec_release(&c->latest);
	vec_release(&c->tallies);
	buf_release(&c->key);
	buf_release(&c->value);
}

static void counters_release(struct posting_counters *all)
{
	for (int i = 0; i < PARALLEL_THREADS; i++)
		counter_release(&all->at[i]);
}

static int hand_over(struct posting_counter *c, struct error *err)
{
	for (uint32_t i = 0; i < c->latest.len; i++) {
		if (i % 1024 == 0)
			TRY(cancel_check(err));
		buf_set(&c->key, stem_of(intern_text(&c->seen, i)));
		put_fixed(&c->key, c->source / GROUP_SOURCES, 1 + GROUP_BYTES);
		c->value.len = 0;
		for (uint32_t t = c->latest.at[i]; t; t = c->tallies.at[t - 1].earlier) {
			put_uint(&c->value, c->tallies.at[t - 1].source % GROUP_SOURCES);
			put_uint(&c->value, c->tallies.at[t - 1].count);
		}
		TRY(sorter_add(c->sorted, buf_slice(&c->key), buf_slice(&c->value), err));
	}
	/* Clearing a large table for each of many small sources would take long. */
	if (c->seen.slot_count > 64 * (c->latest.len + 64))
		intern_release(&c->seen);
	intern_clear(&c->seen);
	c->latest.len = c->tallies.len = 0;
	c->round++;
	return 0;
}

static uint32_t look_up_tally(struct posting_counter *c, struct slice token)
{
	uint32_t id = intern(&c->seen, token);

	if (id == c->latest.len)
		vec_push(&c->latest, 0);

	uint32_t *latest = &c->latest.at[id];

	if (!*latest || c->tallies.at[*latest - 1].source != c->source) {
		vec_push(&c->tallies, (struct token_tally){ 0, c->source, *latest });
		*latest = (uint32_t)c->tallies.len;
	}
	return *latest - 1;
}

static inline uint32_t tally_of(struct posting_counter *c, struct slice token)
{
	if (token.len > SHORT_KEY_BYTES)
		return look_up_tally(c, token);

	struct short_key key = short_key_of(token);
	struct recent_token *recent = &c->recent[short_key_hash(key) >> (64 - RECENT_BITS)];

	if ((recent->key.low ^ key.low) | (recent->key.high ^ key.high) |
	    (recent->round ^ c->round))
		*recent = (struct recent_token){ key, look_up_tally(c, token), c->round };
	return recent->tally;
}

static int count_tokens(struct posting_counter *c, struct slice text, struct error *err)
{
	TRY(cancel_check(err));
	tokenize(&c->tokens, text);
	for (size_t i = 0; i < tokens_count(&c->tokens); i++) {
		uint32_t tally = tally_of(c, tokens_at(&c->tokens, i));

		c->tallies.at[tally].count++;
	}
	if (c->latest.len > MOST_TOKENS || c->tallies.len > MOST_TALLIES ||
	    c->seen.text.len > MOST_TOKEN_BYTES)
		return hand_over(c, err);
	return 0;
}

/* A giant line is taken in steps, as its tokens' places would be several times its size. */
static size_t step_length(struct slice text)
{
	size_t len = 0;

	if (text.len <= (size_t)2 * TEXT_STEP)
		return text.len;
	while (len < text.len && (len < TEXT_STEP || is_word(text.ptr[len]) ||
				  (unsigned char)text.ptr[len] >= 0x80)) {
		size_t escape = text.ptr[len] == '\033' ? ansi_length(slice_from(text, len)) : 0;

		len += MAX(escape, 1);
	}
	return len;
}

static int count_text(struct posting_counter *c, uint32_t source, struct slice text,
		      struct error *err)
{
	if (source / GROUP_SOURCES != c->source / GROUP_SOURCES)
		TRY(hand_over(c, err));
	c->round += source != c->source;
	c->source = source;
	while (text.len)
		TRY(count_tokens(c, slice_take(&text, step_length(text)), err));
	return 0;
}

/* c->text has those lines of the set. */
static int count_lines(struct posting_counter *c, const struct lineset *set, struct range lines,
		       struct error *err)
{
	for (struct slice rest = buf_slice(&c->text); rest.len;) {
		const struct extent *extent;
		struct slice after = rest;
		struct slice line;

		TRY(scan_extent_of(&c->scan, lines.start, &extent, err));

		uint32_t end = extent->start + extent->count;

		if (end >= lines.end)
			return count_text(c, extent->source, rest, err);
		for (; lines.start < end; lines.start = lineset_next(set, lines.start + 1))
			slice_cut(&after, '\n', &line);
		TRY(count_text(c, extent->source, slice_take(&rest, rest.len - after.len), err));
	}
	return 0;
}

static int count_span(void *context, unsigned member, size_t span, struct error *err)
{
	struct posting_counters *all = context;
	struct posting_counter *c = &all->at[member];
	struct lineset set;

	TRY(selection_span(all->selection, span, &c->scan, &set, err));
	for (uint32_t line = lineset_next(&set, 0); line < SEGMENT_LINES;) {
		uint32_t first = line;

		c->text.len = 0;
		TRY(scan_lines(&c->scan, set.words, &line, TEXT_STEP, &c->text, err));
		TRY(count_lines(c, &set, (struct range){ first, line }, err));
	}
	return 0;
}

static int advance(struct posting_counter *c, struct error *err)
{
	int found = sorter_next(c->sorted, &c->next_key, &c->next_value, err);

	c->has_next = found > 0;
	return found;
}

static int finish_counting(void *context, UNUSED unsigned member, size_t index, struct error *err)
{
	struct posting_counter *c = &((struct posting_counters *)context)->at[index];

	TRY(hand_over(c, err));
	return advance(c, err);
}

/* The counter whose next key is the least, or NULL at the end. */
static struct posting_counter *foremost(struct posting_counters *all)
{
	struct posting_counter *best = NULL;

	for (struct posting_counter *c = all->at; c < all->at + PARALLEL_THREADS; c++)
		if (c->has_next && (!best || slice_compare(c->next_key, best->next_key) < 0))
			best = c;
	return best;
}

/* The counts of one stem in one group of sources. */
struct group_sums {
	uint64_t counts[GROUP_SOURCES];
	uint64_t has[64]; /* a bit for each count that is not 0 */
	uint64_t words;   /* and for each of those words */
};

/* Some stems with their postings, on the way from the sorters to the visitor. */
struct stem_batch {
	struct buf stems;
	VEC(struct source_posting) postings;
	VEC(struct batched_stem {
		uint32_t stem_len, count;
		bool starts_stem;
	}) entries;
};

/* One thread fills a batch, while the other has the one before visited. */
struct posting_merge {
	struct posting_counters *counters;
	source_posting_visitor *visit;
	void *context;
	struct group_sums *sums;
	struct buf key; /* the last one taken */
	struct stem_batch filling, full;
};

static void batch_release(struct stem_batch *batch)
{
	buf_release(&batch->stems);
	vec_release(&batch->postings);
	vec_release(&batch->entries);
}

static void merge_release(struct posting_merge *m)
{
	free(m->sums);
	buf_release(&m->key);
	batch_release(&m->filling);
	batch_release(&m->full);
}

static void add_counts(struct group_sums *sums, struct wire in)
{
	while (in.in.len) {
		uint64_t source = get_uint(&in) % GROUP_SOURCES;

		sums->counts[source] += get_uint(&in);
		sums->has[source / 64] |= (uint64_t)1 << source % 64;
		sums->words |= (uint64_t)1 << source / 64;
	}
}

/* Moves the counts to the batch, and gives how many there are. */
static uint32_t take_postings(struct group_sums *sums, uint32_t group, struct stem_batch *batch)
{
	size_t had = batch->postings.len;

	for (; sums->words; sums->words &= sums->words - 1) {
		uint32_t w = (uint32_t)__builtin_ctzll(sums->words);

		for (; sums->has[w]; sums->has[w] &= sums->has[w] - 1) {
			uint32_t source = w * 64 + (uint32_t)__builtin_ctzll(sums->has[w]);

			vec_push(&batch->postings,
				 (struct source_posting){ group * GROUP_SOURCES + source,
							  sums->counts[source] });
			sums->counts[source] = 0;
		}
	}
	return (uint32_t)(batch->postings.len - had);
}

static struct slice stem_in(struct slice key)
{
	return slice_head(key, key.len - 1 - GROUP_BYTES);
}

static int fill_batch(struct posting_merge *m, struct error *err)
{
	enum { POSTINGS = 16 << 10, STEM_BYTES = 256 << 10 };
	struct stem_batch *batch = &m->filling;

	batch->stems.len = batch->postings.len = batch->entries.len = 0;
	for (struct posting_counter *c = foremost(m->counters);
	     c && batch->postings.len < POSTINGS && batch->stems.len < STEM_BYTES;) {
		struct slice stem = stem_in(c->next_key);
		struct wire suffix = { slice_from(c->next_key, stem.len) };
		uint32_t group = (uint32_t)get_fixed(&suffix, 1 + GROUP_BYTES);
		struct batched_stem entry = { (uint32_t)stem.len };

		entry.starts_stem = !m->key.len || !slice_eq(stem, stem_in(buf_slice(&m->key)));
		buf_add(&batch->stems, stem);
		buf_set(&m->key, c->next_key);
		do {
			add_counts(m->sums, (struct wire){ c->next_value });
			TRY(advance(c, err));
			c = foremost(m->counters);
		} while (c && slice_eq(c->next_key, buf_slice(&m->key)));
		entry.count = take_postings(m->sums, group, batch);
		vec_push(&batch->entries, entry);
	}
	return 0;
}

static int visit_batch(const struct posting_merge *m, struct error *err)
{
	/* Copies, as the other thread keeps writing beside them. */
	const struct stem_batch batch = m->full;
	source_posting_visitor *visit = m->visit;
	void *context = m->context;
	struct slice stems = buf_slice(&batch.stems);
	const struct source_posting *at = batch.postings.at;

	vec_each(entry, &batch.entries) {
		struct stem_postings postings = { slice_take(&stems, entry->stem_len), at,
						  entry->count, entry->starts_stem };

		TRY(visit(&postings, context, err));
		at += entry->count;
	}
	return 0;
}

static int merge_step(void *merge, UNUSED unsigned member, size_t index, struct error *err)
{
	return index ? visit_batch(merge, err) : fill_batch(merge, err);
}

static int visit_sums(struct posting_counters *all, source_posting_visitor *visit, void *context,
		      struct error *err)
{
	AUTO(merge_release)
	struct posting_merge m = { all, visit, context, NEW(struct group_sums) };

	buf_room(&m.key, APART);
	do {
		TRY(parallel_for_slow(0, 2, merge_step, &m, err));

		struct stem_batch visited = m.full;

		m.full = m.filling;
		m.filling = visited;
	} while (m.full.entries.len);
	return 0;
}

int source_postings_each(const struct selection *selection, source_posting_visitor *visit,
			 void *context, struct error *err)
{
	AUTO(counters_release) struct posting_counters all = { selection };

	for (struct posting_counter *c = all.at; c < all.at + PARALLEL_THREADS; c++) {
		c->scan.snapshot = selection->snapshot;
		c->sorted = sorter_new(SORTER_MEMORY / PARALLEL_THREADS);
		c->recent = xcalloc(1 << RECENT_BITS, sizeof(*c->recent));
		buf_room(&c->key, APART);
		buf_room(&c->value, APART);
	}
	TRY(parallel_for(0, selection->spans.len, count_span, &all, err));
	TRY(parallel_for_slow(0, PARALLEL_THREADS, finish_counting, &all, err));
	return visit_sums(&all, visit, context, err);
}

#include "manuals/postings.h"

#include "base/cancel.h"
#include "base/escape.h"
#include "base/parallel_for.h"
#include "base/sorter.h"
#include "base/wire.h"
#include "text/short_key.h"
#include "text/stem.h"
#include "text/token.h"

enum { TEXT_STEP = 16 << 10, MOST_TOKENS = 1 << 17, MOST_TOKEN_BYTES = 4 << 20 };
enum { RECENT_BITS = 12, SOURCE_BYTES = 4 };

/* Most tokens have come shortly before, and are quicker to find here than in `seen`. */
struct recent_token {
	struct short_key key;
	uint32_t id;
	uint32_t round; /* it is outdated unless this is the counter's */
};

/* Counts the tokens of one source at a time, so that each is stemmed and sorted seldom. */
struct posting_counter {
	struct scan scan;
	struct sorter *sorted; /* from a stem, a NUL and a source to a count */
	uint32_t source;
	struct buf text; /* not counted yet */
	struct tokens tokens;
	struct interner seen;
	VEC(uint64_t) counts;
	struct recent_token *recent;
	uint32_t round; /* rises when `seen` is emptied */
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
	vec_release(&c->counts);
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
	for (uint32_t i = 0; i < c->counts.len; i++) {
		if (i % 1024 == 0)
			TRY(cancel_check(err));
		buf_set(&c->key, stem_of(intern_text(&c->seen, i)));
		buf_addc(&c->key, 0);
		put_fixed(&c->key, c->source, SOURCE_BYTES);
		c->value.len = 0;
		put_uint(&c->value, c->counts.at[i]);
		TRY(sorter_add(c->sorted, buf_slice(&c->key), buf_slice(&c->value), err));
	}
	/* Clearing a large table for each of many small sources would take long. */
	if (c->seen.slot_count > 64 * (c->counts.len + 64))
		intern_release(&c->seen);
	intern_clear(&c->seen);
	c->counts.len = 0;
	c->round++;
	return 0;
}

static uint32_t intern_token(struct posting_counter *c, struct slice token)
{
	uint32_t id = intern(&c->seen, token);

	if (id == c->counts.len)
		vec_push(&c->counts, 0);
	return id;
}

static inline uint32_t token_id(struct posting_counter *c, struct slice token)
{
	if (token.len > SHORT_KEY_BYTES)
		return intern_token(c, token);

	struct short_key key = short_key_of(token);
	struct recent_token *recent = &c->recent[short_key_hash(key) >> (64 - RECENT_BITS)];

	if (recent->key.low != key.low || recent->key.high != key.high || recent->round != c->round)
		*recent = (struct recent_token){ key, intern_token(c, token), c->round };
	return recent->id;
}

static int count_tokens(struct posting_counter *c, struct slice text, struct error *err)
{
	TRY(cancel_check(err));
	tokenize(&c->tokens, text);
	for (size_t i = 0; i < tokens_count(&c->tokens); i++) {
		uint32_t id = token_id(c, tokens_at(&c->tokens, i));

		c->counts.at[id]++;
	}
	if (c->counts.len > MOST_TOKENS || c->seen.text.len > MOST_TOKEN_BYTES)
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

static int count_text(struct posting_counter *c, struct error *err)
{
	for (struct slice rest = buf_slice(&c->text); rest.len;) {
		size_t len = step_length(rest);

		TRY(count_tokens(c, slice_head(rest, len), err));
		rest = slice_from(rest, len);
	}
	c->text.len = 0;
	return 0;
}

static int turn_to(struct posting_counter *c, uint32_t source, struct error *err)
{
	TRY(count_text(c, err));
	TRY(hand_over(c, err));
	c->source = source;
	return 0;
}

static int count_span(void *context, unsigned member, size_t span, struct error *err)
{
	struct posting_counters *all = context;
	struct posting_counter *c = &all->at[member];
	uint32_t extent_end = 0;
	struct lineset set;

	TRY(selection_span(all->selection, span, &c->scan, &set, err));
	lineset_each(line, &set) {
		if (line >= extent_end) {
			const struct extent *extent;

			TRY(scan_extent_of(&c->scan, line, &extent, err));
			extent_end = extent->start + extent->count;
			TRY(extent->source == c->source ? 0 : turn_to(c, extent->source, err));
		}
		TRY(scan_line(&c->scan, line, &c->text, err));
		if (c->text.len >= TEXT_STEP)
			TRY(count_text(c, err));
	}
	return 0;
}

static int advance(struct posting_counter *c, struct error *err)
{
	int found = sorter_next(c->sorted, &c->next_key, &c->next_value, err);

	c->has_next = found > 0;
	return found;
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

static int visit_sums(struct posting_counters *all, source_posting_visitor *visit, void *context,
		      struct error *err)
{
	AUTO_BUF key = { 0 };

	for (struct posting_counter *c = foremost(all); c;) {
		buf_set(&key, c->next_key);

		struct wire whole = { buf_slice(&key) };
		struct source_posting posting = { get_bytes(&whole, key.len - SOURCE_BYTES - 1) };

		posting.source = (uint32_t)get_fixed(&whole, SOURCE_BYTES + 1);
		do {
			posting.count += get_uint(&(struct wire){ c->next_value });
			TRY(advance(c, err));
			c = foremost(all);
		} while (c && slice_eq(c->next_key, buf_slice(&key)));
		TRY(visit(&posting, context, err));
	}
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
	}
	TRY(parallel_for(0, selection->spans.len, count_span, &all, err));
	for (struct posting_counter *c = all.at; c < all.at + PARALLEL_THREADS; c++) {
		TRY(turn_to(c, 0, err));
		TRY(advance(c, err));
	}
	return visit_sums(&all, visit, context, err);
}

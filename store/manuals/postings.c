#include "manuals/postings.h"

#include "base/cancel.h"
#include "base/escape.h"
#include "base/sorter.h"
#include "base/wire.h"
#include "text/stem.h"
#include "text/token.h"

enum { TEXT_STEP = 64 << 10, MOST_TOKENS = 1 << 18, MOST_TOKEN_BYTES = 8 << 20 };

/* Counts the tokens of one source at a time, so that each is stemmed and sorted seldom. */
struct posting_counter {
	struct sorter *sorted; /* from a stem, a NUL and a source to a count */
	uint32_t source;
	struct buf text; /* not counted yet */
	struct tokens tokens;
	struct interner seen;
	VEC(uint64_t) counts;
	struct buf key, value;
};

static void counter_release(struct posting_counter *c)
{
	sorter_free(c->sorted);
	buf_release(&c->text);
	tokens_release(&c->tokens);
	intern_release(&c->seen);
	vec_release(&c->counts);
	buf_release(&c->key);
	buf_release(&c->value);
}

static int hand_over(struct posting_counter *c, struct error *err)
{
	for (uint32_t i = 0; i < c->counts.len; i++) {
		if (i % 1024 == 0)
			TRY(cancel_check(err));
		buf_set(&c->key, stem_of(intern_text(&c->seen, i)));
		buf_addc(&c->key, 0);
		put_fixed(&c->key, c->source, 4);
		c->value.len = 0;
		put_uint(&c->value, c->counts.at[i]);
		TRY(sorter_add(c->sorted, buf_slice(&c->key), buf_slice(&c->value), err));
	}
	intern_clear(&c->seen);
	c->counts.len = 0;
	return 0;
}

static int count_tokens(struct posting_counter *c, struct slice text, struct error *err)
{
	TRY(cancel_check(err));
	tokenize(&c->tokens, text);
	for (size_t i = 0; i < tokens_count(&c->tokens); i++) {
		uint32_t token = intern(&c->seen, tokens_at(&c->tokens, i));

		if (token == c->counts.len)
			vec_push(&c->counts, 0);
		c->counts.at[token]++;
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

static int count_lines(struct posting_counter *c, struct scan *scan, const struct lineset *set,
		       struct error *err)
{
	lineset_each(line, set) {
		const struct extent *extent;

		TRY(scan_extent_of(scan, line, &extent, err));
		if (extent->source != c->source)
			TRY(turn_to(c, extent->source, err));
		TRY(scan_line(scan, line, &c->text, err));
		if (c->text.len >= TEXT_STEP)
			TRY(count_text(c, err));
	}
	return 0;
}

static int visit_sums(struct posting_counter *c, source_posting_visitor *visit, void *context,
		      struct error *err)
{
	struct wire count = { 0 };
	struct slice key;
	int found = sorter_next(c->sorted, &key, &count.in, err);

	while (found > 0) {
		buf_set(&c->key, key);

		struct wire whole = { buf_slice(&c->key) };
		struct source_posting posting = { get_bytes(&whole, key.len - 5) };

		posting.source = (uint32_t)get_fixed(&whole, 5);
		for (; found > 0 && slice_eq(key, buf_slice(&c->key));
		     found = sorter_next(c->sorted, &key, &count.in, err))
			posting.count += get_uint(&count);
		TRY(found);
		TRY(cancel_check(err));
		TRY(visit(&posting, context, err));
	}
	return found;
}

int source_postings_each(const struct selection *selection, source_posting_visitor *visit,
			 void *context, struct error *err)
{
	AUTO(counter_release) struct posting_counter c = { sorter_new(SORTER_MEMORY) };
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset set;

	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &scan, &set, err));
		TRY(count_lines(&c, &scan, &set, err));
	}
	TRY(turn_to(&c, 0, err));
	return visit_sums(&c, visit, context, err);
}

/*
 * Finds short numbers with marks between them, such as an address or a time, as one piece of text.
 * Each of the numbers is in very many lines, but all of it lies in one variable, unless it reaches
 * into a line's host or fraction, or from its header into its message. A segment in which it could
 * do so is searched number by number.
 */
#include "query/fraction.h"
#include "query/text.h"
#include "text/token.h"

struct term_query {
	struct query query;
	enum match_kind kind;
	struct query *whole, *by_tokens;
	uint32_t cuts; /* the bits of a segment's `fraction_widths` that could cut it in two */
};

struct term_state {
	struct search whole, by_tokens;
	bool may_be_in_host;
};

static bool may_be_in_host(const struct term_query *q, const struct snapshot *snapshot)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };

	tokenize(&tokens, query_text(&q->query));
	for (size_t i = 0; i < tokens_count(&tokens); i++) {
		AUTO_FREE uint8_t *hosts =
			hosts_with_token(snapshot->hosts, tokens_at(&tokens, i),
					 token_kind(&tokens, tokens_at(&tokens, i), q->kind));

		if (hosts)
			return true;
	}
	return false;
}

static int term_start(const struct query *query, const struct snapshot *snapshot, void **state,
		      UNUSED struct error *err)
{
	const struct term_query *q = (const struct term_query *)query;
	struct term_state *s = NEW(struct term_state);

	*s = (struct term_state){ { q->whole }, { q->by_tokens }, may_be_in_host(q, snapshot) };
	*state = s;
	return 0;
}

static void term_stop(void *state)
{
	struct term_state *s = state;

	search_release(&s->whole);
	search_release(&s->by_tokens);
	free(s);
}

static int term_keep(const struct query *query, void *state, struct scan *scan, struct lineset *set,
		     struct error *err)
{
	const struct term_query *q = (const struct term_query *)query;
	struct term_state *s = state;

	if (!s->may_be_in_host && !(scan->segment->fraction_widths & q->cuts))
		return search_keep(&s->whole, scan, set, err);
	return q->by_tokens ? search_keep(&s->by_tokens, scan, set, err) : 1;
}

/* Of all terms, the indexes have only whole addresses. */
static void term_keep_segments(const struct query *query, const struct snapshot *snapshot,
			       struct segment_set *set)
{
	const struct term_query *q = (const struct term_query *)query;

	if (q->kind == MATCH_TOKEN && address_read(query_text(query), &(uint64_t){ 0 }) &&
	    !may_be_in_host(q, snapshot))
		index_keep_token(snapshot, query_text(query), q->cuts, set);
}

static void term_release(struct query *query)
{
	shared_drop(((struct term_query *)query)->whole);
	shared_drop(((struct term_query *)query)->by_tokens);
}

struct query *query_term(struct slice term, enum match_kind kind, struct query *by_tokens)
{
	static const struct query_type type = { term_start, term_stop, term_keep, term_release,
						.keep_segments = term_keep_segments };
	struct term_query *q = query_new_text(&type, COST_COLUMN, sizeof(*q), term);
	AUTO(tokens_release) struct tokens tokens = { 0 };

	q->kind = kind;
	q->whole = query_token_part(term, kind);
	q->by_tokens = by_tokens;
	tokenize(&tokens, term);
	for (size_t i = 0; i < tokens_count(&tokens); i++) {
		struct slice token = tokens_at(&tokens, i);

		q->cuts |= fraction_needle_of(token, token_kind(&tokens, token, kind)).widths;
	}
	for (size_t i = 0; i < term.len; i++)
		q->cuts |= header_end_bit(term.ptr[i]);
	return &q->query;
}

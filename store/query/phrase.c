/* Finds text by the tokens in it, and then checks the lines that have them all. */
#include "query/line_judge.h"
#include "query/text.h"
#include "text/token.h"

enum { MOST_TOKENS = 8, LONGEST_COMMON_NUMBER = 6 };

struct phrase {
	struct query query;
	enum match_kind kind;
	struct positions *positions; /* or NULL */
};

struct phrase_state {
	struct matcher *matcher;
	struct line_judge *judge;
};

static int phrase_start(const struct query *query, UNUSED const struct snapshot *snapshot,
			void **state, UNUSED struct error *err)
{
	const struct phrase *q = (const struct phrase *)query;
	struct phrase_state *s = NEW(struct phrase_state);

	s->matcher = matcher_new(query_text(query), q->kind);
	s->judge = line_judge_new(q->positions);
	*state = s;
	return 0;
}

static void phrase_stop(void *state)
{
	struct phrase_state *s = state;

	matcher_free(s->matcher);
	line_judge_free(s->judge);
	free(s);
}

static int phrase_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		       struct lineset *set, struct error *err)
{
	struct phrase_state *s = state;

	return line_judge_keep(s->judge, test_matcher, s->matcher, scan, set, err);
}

static void phrase_release(struct query *query)
{
	free(((struct phrase *)query)->positions);
}

/* At an open end of the text, a token may be only part of one in the line. */
enum match_kind token_kind(const struct tokens *tokens, struct slice token, enum match_kind kind)
{
	if (kind == MATCH_SUBSTRING && token.ptr == tokens->folded.at)
		return MATCH_SUBSTRING;
	if (kind != MATCH_TOKEN && slice_end(token) == slice_end(buf_slice(&tokens->folded)))
		return MATCH_PREFIX;
	return MATCH_TOKEN;
}

/*
 * For some of the tokens. Whole ones are in the index, and the longest is likely the rarest. A part
 * costs a search of the strings, so only the longest token is looked for as that.
 */
static struct query *by_tokens(const struct tokens *tokens, struct range some, enum match_kind kind)
{
	struct query *all = NULL;
	struct slice longest = { 0 };

	some.end = MIN(some.end, some.start + MOST_TOKENS);
	for (uint32_t i = some.start; i < some.end; i++)
		if (tokens_at(tokens, i).len > longest.len)
			longest = tokens_at(tokens, i);
	if (longest.len >= SHORTEST_PART ||
	    (longest.len && token_kind(tokens, longest, kind) == MATCH_TOKEN))
		all = query_token_part(longest, token_kind(tokens, longest, kind));
	for (uint32_t i = some.start; i < some.end; i++) {
		struct slice token = tokens_at(tokens, i);

		if (token.ptr != longest.ptr && token_kind(tokens, token, kind) == MATCH_TOKEN)
			all = query_and(all, query_token(token));
	}
	return all;
}

static bool is_short_number(struct slice token)
{
	return token.len <= LONGEST_COMMON_NUMBER && slice_to_u64(token, &(uint64_t){ 0 });
}

/* The first of the longest rows of short numbers that are joined as in an address or a time. */
static struct range find_term(const struct tokens *tokens)
{
	struct range best = { 0 };

	for (uint32_t start = 0, i = 0; i < tokens_count(tokens); i++) {
		struct slice token = tokens_at(tokens, i);

		if (!is_short_number(token))
			start = i + 1;
		else if (i > start && (slice_end(tokens_at(tokens, i - 1)) + 1 != token.ptr ||
				       !header_end_bit(token.ptr[-1])))
			start = i;
		if (i + 1 - start > best.end - best.start)
			best = (struct range){ start, i + 1 };
	}
	return best;
}

static struct query *candidates(const struct tokens *tokens, enum match_kind kind)
{
	uint32_t count = (uint32_t)tokens_count(tokens);
	struct range term = find_term(tokens);

	if (term.end - term.start < 2)
		return by_tokens(tokens, (struct range){ 0, count }, kind);

	struct slice text = slice_between(tokens_at(tokens, term.start).ptr,
					  slice_end(tokens_at(tokens, term.end - 1)));
	struct query *others =
		query_and(by_tokens(tokens, (struct range){ 0, term.start }, kind),
			  by_tokens(tokens, (struct range){ term.end, count }, kind));

	return query_and(
		query_term(text, token_kind(tokens, text, kind), by_tokens(tokens, term, kind)),
		others);
}

struct query *query_candidates(struct slice text, enum match_kind kind)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };

	tokenize(&tokens, text);
	return candidates(&tokens, kind);
}

struct query *query_phrase(struct slice text, enum match_kind kind)
{
	static const struct query_type type = { phrase_start, phrase_stop, phrase_keep,
						phrase_release };
	AUTO(tokens_release) struct tokens tokens = { 0 };

	tokenize(&tokens, text);
	if (tokens_count(&tokens) && tokens_at(&tokens, 0).len == tokens.folded.len)
		return query_token_part(tokens_at(&tokens, 0), kind);

	struct phrase *q = query_new_text(&type, COST_TEXT, sizeof(*q), text);

	q->kind = kind;
	q->positions = positions_of_phrase(text, kind);
	return query_and(candidates(&tokens, kind), &q->query);
}

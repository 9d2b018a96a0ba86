/* Finds text by the tokens in it, and then checks the lines that have them all. */
#include "query/line_test.h"
#include "query/text.h"
#include "text/token.h"

/* A shorter part of a token is in too many lines to narrow the search. */
enum { MOST_TOKENS = 8, SHORTEST_PART = 3 };

struct phrase {
	struct query query;
	enum match_kind kind;
};

static int phrase_start(const struct query *query, UNUSED const struct snapshot *snapshot,
			void **state, UNUSED struct error *err)
{
	const struct phrase *q = (const struct phrase *)query;

	*state = matcher_new(query_text(query), q->kind);
	return 0;
}

static void phrase_stop(void *state)
{
	matcher_free(state);
}

static int phrase_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		       struct lineset *set, struct error *err)
{
	return keep_matching(state, scan, set, err);
}

/* At an open end of the text, a token may be only part of one in the line. */
static enum match_kind token_kind(const struct tokens *tokens, struct slice token,
				  enum match_kind kind)
{
	if (kind == MATCH_SUBSTRING && token.ptr == tokens->folded.at)
		return MATCH_SUBSTRING;
	if (kind != MATCH_TOKEN && slice_end(token) == slice_end(buf_slice(&tokens->folded)))
		return MATCH_PREFIX;
	return MATCH_TOKEN;
}

/* Whole tokens are in the index. A part costs a search of the strings, so it is the longest. */
static struct query *candidates(const struct tokens *tokens, enum match_kind kind)
{
	struct query *all = NULL;
	struct slice longest = { 0 };

	for (size_t i = 0; i < tokens_count(tokens) && i < MOST_TOKENS; i++) {
		struct slice token = tokens_at(tokens, i);

		if (token_kind(tokens, token, kind) == MATCH_TOKEN)
			all = query_and(all, query_token(token));
		if (token.len > longest.len)
			longest = token;
	}
	if (longest.len < SHORTEST_PART || token_kind(tokens, longest, kind) == MATCH_TOKEN)
		return all;
	return query_and(all, query_token_part(longest, token_kind(tokens, longest, kind)));
}

struct query *query_candidates(struct slice text, enum match_kind kind)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };

	tokenize(&tokens, text);
	return candidates(&tokens, kind);
}

struct query *query_phrase(struct slice text, enum match_kind kind)
{
	static const struct query_type type = { phrase_start, phrase_stop, phrase_keep };
	AUTO(tokens_release) struct tokens tokens = { 0 };

	tokenize(&tokens, text);
	if (tokens_count(&tokens) && tokens_at(&tokens, 0).len == tokens.folded.len)
		return query_token_part(tokens_at(&tokens, 0), kind);

	struct phrase *q = query_new_text(&type, COST_TEXT, sizeof(*q), text);

	q->kind = kind;
	return query_and(candidates(&tokens, kind), &q->query);
}

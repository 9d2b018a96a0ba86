/* Finds text by the whole tokens in it, and then checks the lines that have them all. */
#include "query/query.h"
#include "text/token.h"

enum { MOST_TOKENS = 8 };

struct phrase {
	struct query query;
	struct buf text;
	enum match_kind kind;
};

struct phrase_state {
	struct matcher *matcher;
	struct buf line;
};

static int phrase_start(const struct query *query, UNUSED const struct snapshot *snapshot,
			void **state, UNUSED struct error *err)
{
	const struct phrase *q = (const struct phrase *)query;
	struct phrase_state *s = NEW(struct phrase_state);

	s->matcher = matcher_new(buf_slice(&q->text), q->kind);
	*state = s;
	return 0;
}

static void phrase_stop(void *state)
{
	struct phrase_state *s = state;

	matcher_free(s->matcher);
	buf_release(&s->line);
	free(s);
}

static int phrase_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		       struct lineset *set, struct error *err)
{
	struct phrase_state *s = state;
	bool any = false;

	lineset_each(line, set) {
		s->line.len = 0;
		TRY(scan_line(scan, line, &s->line, err));
		if (matcher_test(s->matcher, (struct slice){ s->line.at, s->line.len - 1 }))
			any = true;
		else
			lineset_remove(set, line);
	}
	return any;
}

static void phrase_release(struct query *query)
{
	buf_release(&((struct phrase *)query)->text);
}

/* At an open end of the text, a token may be only part of one in the line. */
static bool is_whole(const struct tokens *tokens, size_t i, enum match_kind kind)
{
	struct slice token = tokens_at(tokens, i);

	return (kind != MATCH_SUBSTRING || token.ptr > tokens->folded.at) &&
	       (kind == MATCH_TOKEN || slice_end(token) < slice_end(buf_slice(&tokens->folded)));
}

struct query *query_phrase(struct slice text, enum match_kind kind)
{
	static const struct query_type type = { phrase_start, phrase_stop, phrase_keep,
						phrase_release };
	AUTO(tokens_release) struct tokens tokens = { 0 };
	struct query *all = NULL;

	tokenize(&tokens, text);
	for (size_t i = 0; i < tokens_count(&tokens) && i < MOST_TOKENS; i++)
		if (is_whole(&tokens, i, kind))
			all = query_and(all, query_token(tokens_at(&tokens, i)));
	if (all && tokens_at(&tokens, 0).len == tokens.folded.len)
		return all;

	struct phrase *q = query_new(&type, COST_TEXT, sizeof(*q));

	buf_add(&q->text, text);
	q->kind = kind;
	return query_and(all, &q->query);
}

/* Runs a regex on the lines that hold the plain text which it requires. */
#include <inttypes.h>

#include "query/line_judge.h"
#include "query/text.h"
#include "text/regex.h"

/* Each may cost a search of the strings. */
enum { MOST_ALTERNATIVES = 6 };

struct regex_query {
	struct query query;
	struct regex *regex;
	struct positions *positions; /* or NULL */
};

struct regex_state {
	struct regex_run *run;
	struct line_judge *judge;
};

static int regex_start(const struct query *query, UNUSED const struct snapshot *snapshot,
		       void **state, UNUSED struct error *err)
{
	const struct regex_query *q = (const struct regex_query *)query;
	struct regex_state *s = NEW(struct regex_state);

	s->run = regex_run_new(q->regex, REGEX_AS_TEXT);
	s->judge = line_judge_new(q->positions);
	*state = s;
	return 0;
}

static void regex_stop(void *state)
{
	struct regex_state *s = state;

	regex_run_free(s->run);
	line_judge_free(s->judge);
	free(s);
}

/* Puts the line's place in front of the error. */
static int blame_line(struct scan *scan, uint32_t line, struct error *err)
{
	const struct error cause = *err;
	const struct extent *extent;
	AUTO_SOURCE source = { 0 };

	TRY(scan_extent_of(scan, line, &extent, err));
	TRY(source_get(scan->snapshot, extent->source, &source, err));
	return error_set(err, cause.code, "%s:%" PRIu64 ": %s", source.name,
			 extent->number + line - extent->start, cause.text);
}

static int test_line(void *run, struct scan *scan, uint32_t line, struct slice text,
		     struct error *err)
{
	int matches = regex_test(run, text, err);

	if (matches >= 0 || matches == -EINTR)
		return matches;
	return snapshot_is_dead(scan->snapshot, scan->segment->id, line)
		       ? 0
		       : blame_line(scan, line, err);
}

static int regex_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		      struct lineset *set, struct error *err)
{
	struct regex_state *s = state;

	return line_judge_keep(s->judge, test_line, s->run, scan, set, err);
}

static void regex_release(struct query *query)
{
	regex_free(((struct regex_query *)query)->regex);
	free(((struct regex_query *)query)->positions);
}

static struct query *with_literal(struct slice text, bool has_case)
{
	for (size_t i = 0; i < text.len; i++)
		has_case &= is_word(text.ptr[i]);
	return has_case && text.len >= SHORTEST_PART ? query_cased_part(text)
						     : query_candidates(text, MATCH_SUBSTRING);
}

static struct query *candidates(struct slice pattern)
{
	AUTO_DROP struct query *any = NULL;
	AUTO_BUF literals = { 0 };
	bool has_case;
	int count = 0;

	if (!regex_literals(pattern, &literals, &has_case))
		return NULL;
	for (struct slice text, rest = buf_slice(&literals); slice_next(&rest, '\n', &text);) {
		struct query *one =
			count++ < MOST_ALTERNATIVES ? with_literal(text, has_case) : NULL;

		if (!one)
			return NULL;
		any = any ? query_or(any, one) : one;
	}
	return TAKE(any);
}

int query_regex(struct slice pattern, struct query **out, struct error *err)
{
	static const struct query_type type = { regex_start, regex_stop, regex_keep,
						regex_release };
	struct regex *regex;

	TRY(regex_compile(pattern, &regex, err));

	struct regex_query *q = query_new(&type, COST_REGEX, sizeof(*q));

	q->regex = regex;
	q->positions = positions_of_regex(pattern);
	*out = query_and(candidates(pattern), &q->query);
	return 0;
}

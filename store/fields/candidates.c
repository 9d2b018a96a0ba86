#include "fields/candidates.h"

#include "fields/grammar/grammar.h"
#include "query/text.h"

/*
 * A shorter value is in too many lines to be worth a search, and the column may serve again. But a
 * search pays for any value of `program` or `pid`, for which each line must be parsed.
 */
enum { SHORTEST_RARE_VALUE = 12 };

/*
 * The text may follow an escape, as in "\nstatus=1", so it need not start a token. Any of its
 * characters may also be written as \u00XX.
 */
static struct query *lines_that_may_spell(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((unsigned char)text.ptr[i] < ' ' || (unsigned char)text.ptr[i] > '~')
			return NULL;

	struct query *spelled = query_candidates(text, MATCH_SUBSTRING);

	return spelled ? query_or(spelled, query_token_part(S("u00"), MATCH_SUBSTRING)) : NULL;
}

struct query *candidates_for_name(struct slice name)
{
	struct slice longest = S("");

	if (field_name_is_implied(name))
		return NULL;
	for (struct slice part; slice_next(&name, '.', &part);)
		longest = part.len >= longest.len ? part : longest;
	return lines_that_may_spell(longest);
}

struct query *candidates_for_value(struct slice name, struct slice value)
{
	return value.len >= SHORTEST_RARE_VALUE || field_may_be_program(name)
		       ? lines_that_may_spell(value)
		       : NULL;
}

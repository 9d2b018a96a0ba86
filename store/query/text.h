/* Queries that search text, beside query_token() and query_phrase(). */
#pragma once

#include "query/query.h"

/* Lines with a token that is, starts with or holds `part`: token characters, folded already. */
struct query *query_token_part(struct slice part, enum match_kind kind);

/* Lines with a token whose stem_of() this is. */
struct query *query_stem(struct slice stem);

/* At least the lines of query_phrase(), found without reading each. NULL if that takes all. */
struct query *query_candidates(struct slice text, enum match_kind kind);

/* Lines in which a regex matches. -EINVAL if it does not compile. */
int query_regex(struct slice pattern, struct query **out, struct error *err);

/*
 * The lines of `around`, and those of the same source whose numbers are at most `distance` from
 * one of them. Takes over the caller's hold.
 */
struct query *query_context(struct query *around, uint64_t distance);

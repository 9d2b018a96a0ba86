/* Queries that search text, beside query_token() and query_phrase(). */
#pragma once

#include "query/query.h"

struct tokens;

/* A shorter part of a token is in too many lines to narrow the search. */
enum { SHORTEST_PART = 3 };

/*
 * Lines with a token that is, starts with or holds `part`: token characters, folded already. Given
 * a term as query_term() is, it finds at least the lines that have that within one string.
 */
struct query *query_token_part(struct slice part, enum match_kind kind);

/* At least the lines with these ASCII token characters in this case, and few in any other. */
struct query *query_cased_part(struct slice cased);

/*
 * At least the lines with a term: tokens that are no words, with one of `+-./:` between each two.
 * Takes over the hold on a query that finds them by their tokens, which is NULL for all lines.
 */
struct query *query_term(struct slice term, enum match_kind kind, struct query *by_tokens);

/* How one of a text's tokens stands in a line, if the text stands there in this way. */
enum match_kind token_kind(const struct tokens *tokens, struct slice token, enum match_kind kind);

/*
 * Returns a 0 or 1 for each host, by whether its name has the token, or NULL if none has. The
 * caller frees the result.
 */
uint8_t *hosts_with_token(const struct hosts *hosts, struct slice token, enum match_kind kind);

/* Lines with a token whose stem_of() this is. */
struct query *query_stem(struct slice stem);

/*
 * A query for at least the lines of query_phrase(), which reads no line. NULL if any line may
 * match.
 */
struct query *query_candidates(struct slice text, enum match_kind kind);

/* Lines in which a regex matches. -EINVAL if it does not compile. */
int query_regex(struct slice pattern, struct query **out, struct error *err);

/*
 * The lines of `around`, and those of the same source whose numbers are at most `distance` from
 * one of them. Takes over the caller's hold.
 */
struct query *query_context(struct query *around, uint64_t distance);

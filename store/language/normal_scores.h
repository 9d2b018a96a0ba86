/* Scores lines: higher is more suspect. */
#pragma once

#include "language/language.h"
#include "language/normal.h"

/* Scores are in thousandths. Each level is worth 100, and a surprise always less. */
enum { SCORE_UNIT = 1000, SCORE_LEVEL = 100 * SCORE_UNIT, SCORE_WIDTH = 7 };

/* From 1 for debug to 5 for fatal. */
static inline uint32_t severity_of(enum level level)
{
	return level ? level : LEVEL_INFO;
}

/* Appends SCORE_WIDTH bytes, such as 412.750. */
void score_print(struct buf *out, uint32_t score);

/* A snapshot's language with its model decoded. Shared and immutable. */
struct scoring {
	struct shared shared;
	const struct language *language;
	struct normal *normal;
};

/* Held for the caller. As slow as language_get(). */
int scoring_get(const struct snapshot *snapshot, struct scoring **out, struct error *err);

/* It serves one thread, and borrows the scoring. */
struct scorer *scorer_new(const struct scoring *scoring);
void scorer_free(struct scorer *scorer);

/* For a line of the scan's segment. Each distinct message there is read once. */
int scorer_line(struct scorer *scorer, struct scan *scan, uint32_t line, uint32_t *score,
		struct error *err);

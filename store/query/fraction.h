/* Finds a token, or a part of one, in the fractions of a second that headers have holes for. */
#pragma once

#include "db/segment/segment_reader.h"
#include "text/match.h"

struct fraction_needle {
	enum match_kind kind;
	uint32_t widths;       /* those of a segment's `fraction_widths` that could hold it */
	uint32_t flags, nanos; /* of a line whose whole fraction it is */
};

/* The text is folded. */
struct fraction_needle fraction_needle_of(struct slice text, enum match_kind kind);
/* Sets the bit of each line of the page that has it. */
int fraction_match(const struct fraction_needle *needle, struct scan *scan, uint32_t page,
		   uint64_t *hits, struct error *err);

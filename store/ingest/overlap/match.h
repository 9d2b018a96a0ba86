/*
 * Finds the input's lines among those of one source, and sets their `is_hit`.
 *
 * Where lines have times, each stored line answers for one equal line of the input, wherever that
 * stands; so of a line that came four times in a second and is stored twice, two are hits. What
 * makes lines equal is their key. In a log that is the text, and for a line without a time also the
 * key of the line before. Among counters it is the text and the time. A record's lines are chained
 * like a log's entry, and are hits only all together.
 *
 * Where lines have no times, only their order can tell: the input must start as the source ends.
 */
#pragma once

#include "ingest/overlap/keyed_text.h"
#include "ingest/overlap/stored_lines.h"

/* The caller sets the first four members. */
struct overlap_search {
	struct keyed_text *text;
	enum { MATCH_LOG, MATCH_COUNTERS, MATCH_RECORDS } kind;
	size_t header_lines; /* before the first with a time or a record */
	/* It may be the end of a stored line, if the file was cut in the middle of one. */
	struct slice first_line;
	struct interner keys;
	VEC(uint32_t) stored_counts; /* for each key */
};

void overlap_search_release(struct overlap_search *m);

struct overlap_found {
	uint64_t hits;  /* not counting the header's */
	bool is_varied; /* the hits are not all the same line */
	/* The hits are one stretch of both texts, which reaches the end of one of the texts. */
	bool is_stretch;
	struct buf tail; /* the source's last line, if that had no LF and is no hit */
};

int match_by_keys(struct session *s, struct overlap_search *m, const struct partner *p,
		  struct overlap_found *out);
int match_by_order(struct session *s, struct overlap_search *m, const struct partner *p,
		   struct overlap_found *out);

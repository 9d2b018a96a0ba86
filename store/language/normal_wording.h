/*
 * A line's wording is its message without what varies. A 0 stands for each run of times, numbers,
 * paths, other words with a digit, and the line's own host. Of a JSON object, only the message and
 * the error count. Stored models were trained on wordings, so these rules are part of their format.
 */
#pragma once

#include "db/segment/segment_reader.h"

enum { LONGEST_WORDING = 2048 };

/* Lines of one segment with the same key have the same wording. */
struct wording_key {
	uint32_t message;
	uint32_t host; /* if its name could be taken for a word of the message; or 0 */
};

int wording_key_of(struct scan *scan, uint32_t line, struct wording_key *key, struct error *err);

/* Replaces `out`, as wording_of() does. */
int wording_by_key(struct scan *scan, struct wording_key key, struct buf *out, struct error *err);
/*
 * Returns true only if other digits in the message would give the same wording. They may not where
 * it seems to have a time, or to be JSON.
 */
bool wording_of(struct slice message, struct slice host, struct buf *out);

/*
 * The hashes by which the index across segments (db/index/index.h) knows a segment: those of the
 * tokens in its filter, and those of the keys by which one job's facts are sought. Building a
 * segment leaves them in its chunk_writer, and this finds them again in one that is stored.
 */
#pragma once

#include "db/segment/segment_reader.h"

/*
 * Whether all keys of the table from `first` to the last that starts with `last` have one hash, and
 * which. Sixteen jobs in a row share theirs, as they tend to share their segments.
 */
bool facts_hash(enum fact_table table, struct slice first, struct slice last, uint32_t *hash);
/* Adds the hash of a key of this section, if it has one. */
void hashes_add_key(struct segment_hashes *hashes, enum section_id id, struct slice key);

/* Adds those of the scan's segment, in any order and some of them repeatedly. */
int scan_hashes(struct scan *scan, struct segment_hashes *hashes, struct error *err);

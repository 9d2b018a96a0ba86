/*
 * A file may be a copy of one that this same ingest has just sent into the pipeline, or overlap it.
 * To compare them takes a drain, which stalls the workers. So files are noted under keys that such
 * a pair shares and few others do. A key that has once caused a needless drain is ignored from then
 * on.
 */
#pragma once

#include "ingest/overlap/repeats.h"

/*
 * Each gives a key that the input shares with a file in the pipeline, which calls for a drain; or
 * 0.
 */
uint64_t copy_in_flight(const struct session *s, const struct incoming *a);
uint64_t overlap_in_flight(const struct session *s, const struct incoming *a,
			   const struct feed *feed, const struct repeated_lines *sample);
/* Notes that a drain for this key was needless, since the file proved to be new. */
void note_vain_drain(struct session *s, uint64_t key);

/* For a file of which only the origin has gone into the pipeline. */
void note_inode_in_flight(struct session *s, const struct incoming *a);
/* After the file's lines have gone into the pipeline. */
void note_in_flight(struct session *s, const struct incoming *a, const struct feed *feed,
		    const struct repeated_lines *sample);

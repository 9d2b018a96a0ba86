/*
 * A fact is tied to its last line and may speak of earlier ones. Where only some of them are dead,
 * this gives what is true of the rest. Readers and compaction both see facts through it.
 */
#pragma once

#include "base/sorter.h"
#include "facts/facts.h"

/*
 * Narrows a claim to reach from its first live line to its last, with `room` for a new value. False
 * if nothing is left. Only a file's claim on its lines outlasts the line that it was tied to.
 * Raises `loss_time` to when the lines that it leaves out died.
 */
bool claim_live_part(const struct snapshot *snapshot, struct fact *fact, struct buf *room,
		     int64_t *loss_time);

/*
 * Gives the segment to read a table from, held for the caller: this one, or a stand-in in memory
 * whose blocks, statistics and indexes of counter values have only the samples on live lines.
 */
int table_live_part(const struct snapshot *snapshot, const struct segment *segment,
		    enum fact_table table, const struct segment **out, struct error *err);

/*
 * Queues the facts of some of a segment's live lines for a new segment. `places` has, for each
 * line, 1 + its number there, or 0 if it is not copied.
 */
int copy_live_facts(const struct snapshot *snapshot, const struct segment *segment,
		    enum fact_table table, const uint32_t *places, struct sorter *out,
		    struct error *err);

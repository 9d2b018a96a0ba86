/*
 * store/facts holds what readers find in lines beyond their time, host and level. A fact is a key
 * and a value in one of a few tables (base/line.h), and is stored in the segment of the line that
 * it is tied to. The subfolders encode and decode them: claims about jobs (job/), counter values
 * (counter/) and the entries of manuals (manual/). So formats/ writes and jobs/, metrics/ and
 * manuals/ read the same bytes without knowing each other.
 *
 * This file reads a table over all segments, as if it were one. Where some of a fact's lines are
 * dead, live_part.h gives what is true of the rest.
 */
#pragma once

#include "db/segment/stored_facts.h"
#include "db/store.h"

struct facts;

/*
 * Goes through the keys from `first` up to the last one that starts with `last`, in order of key
 * and then of segment. So two empty slices give all keys, and one slice twice gives that prefix.
 * What they say of dead lines is left out (facts/live_part.h). A segment is opened only when its
 * keys come up, which keeps memory low if the first BOUND_BYTES bytes of keys tell segments apart.
 */
struct facts *facts_open(const struct snapshot *snapshot, enum fact_table table, struct slice first,
			 struct slice last);
/* Goes through all the keys that one segment has in the table. */
struct facts *facts_of_segment(const struct snapshot *snapshot, enum fact_table table,
			       const struct segment *segment);
void facts_close(struct facts *facts);
DEFINE_AUTO(struct facts, facts_close);

/* The latest batch that killed one of the facts left out so far, or 0. */
int64_t facts_loss_time(const struct facts *facts);

/* 1 and the next fact, or 0 at the end. Can be cancelled. */
int facts_next(struct facts *facts, struct fact *out, struct error *err);

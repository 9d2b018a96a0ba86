/*
 * Sums up the dead lines for the log of removals: how late their times are, and which jobs they
 * speak of.
 */
#pragma once

#include "db/snapshot/removal_log.h"

/*
 * Adds the snapshot's dead lines. A single line that an ingest removed is most likely an unfinished
 * one that it completed, and counts only with `fragments`. Where damage hides what the lines were,
 * they count as any time and any job.
 */
int removals_summarise(const struct snapshot *snapshot, bool fragments, struct removals *out,
		       struct error *err);

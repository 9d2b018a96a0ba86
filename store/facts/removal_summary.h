/* Sums up the dead lines for the log of removals: how late they are, and which jobs they speak of.
 */
#pragma once

#include "db/snapshot/removal_log.h"

/*
 * Adds the snapshot's dead lines. A single line that an ingest removed is most likely a fragment,
 * and counts only if asked for. What damage hides counts as anything.
 */
int removals_summarise(const struct snapshot *snapshot, bool fragments, struct removals *out,
		       struct error *err);

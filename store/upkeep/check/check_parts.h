/* What the files of the check share. */
#pragma once

#include "upkeep/check/check.h"
#include "upkeep/check/verify.h"

/* Reports `status` as a fault and gives 0 if it says that something is damaged. */
int check_outcome(struct check_report *report, int status, const struct error *err);

/* Reports the fault of the scan's segment, with the sources and times that it touches. */
void check_describe(struct check_report *report, struct scan *scan,
		    const struct segment_fault *fault);

/* Asks the segment what views would. Call it only if verify_segment() found nothing. */
int check_queries(struct scan *scan, struct segment_fault *fault, struct error *err);

/* Checks the index across segments. Call it only if the segments are sound. */
int check_index(const struct snapshot *snapshot, struct check_report *report, struct error *err);

/*
 * Checks the records of the sources, against each other and against the lines that the segments
 * have.
 */
int check_sources(const struct snapshot *snapshot, struct check_report *report, struct error *err);

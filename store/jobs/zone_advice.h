/* Tells the user about sources whose times for one job are a zone's offset apart (zone_shift.c). */
#pragma once

#include "jobs/job.h"

/*
 * Appends two rows of text, each ended by LF, if the job has such sources. They name the source
 * that needs --tz, or both if that cannot be told.
 */
int zone_advice_for_job(const struct snapshot *snapshot, const struct job *job, struct buf *out,
			struct error *err);

/* The same for the clearest among a sample of the jobs in the latest lines, from this one on. */
int zone_advice_for_lines(const struct snapshot *snapshot, uint64_t first_line, struct buf *out,
			  struct error *err);

/* How a reader hands over what it has found out about a job, with the entries that index it. */
#pragma once

#include "facts/job/claim.h"
#include "formats/reader.h"

/*
 * Ties a claim to the sink's line, and indexes a record by its user and time. From a record that is
 * not finished it drops the end and exit code, and from a pending one the start: they are
 * forecasts. A record gets its start as its time, but a row of squeue keeps that of its dump.
 * Returns the latest time of a record or step, for its lines; or TIME_NONE.
 */
int64_t claim_emit(struct sink *sink, const struct file_info *file, const struct claim *given);

/*
 * Emits a record or step that stands on the window's lines `first` to `last`, and gives those lines
 * the claim's latest time.
 */
void claim_emit_rows(struct sink *sink, const struct file_info *file, const struct window *window,
		     size_t first, size_t last, const struct claim *claim);

/* For a line that names a job by nothing but its SLUID. */
void sluid_line_emit(struct sink *sink, int64_t sluid, int64_t time);

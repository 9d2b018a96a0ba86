/* Rewrites a store without its dead lines, in as few segments as hold the rest. */
#pragma once

#include "db/writer.h"

/*
 * `snapshot` is the newest. The writer is then good only for closing. Lack of room (-ENOSPC) and
 * cancellation leave the store as it was.
 */
int compact(const struct snapshot *snapshot, struct writer *writer, struct error *err);

/* For any copy that drops dead lines. */
fact_fitter fit_fact;

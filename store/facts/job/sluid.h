/*
 * Slurm's unique id of one attempt of a job, such as s8FXJCVS0YE200: an `s` and 64 bits in
 * Crockford's base 32. Unlike a job's number, it is never used again.
 */
#pragma once

#include "base/buf.h"

enum { SLUID_BYTES = 14 };

/* Takes a SLUID in any case, if it is a whole word. Otherwise leaves `in` alone. */
bool sluid_take(struct slice *in, int64_t *sluid);
void sluid_print(struct buf *out, int64_t sluid);

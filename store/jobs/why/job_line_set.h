/* Which lines of a segment belong to any job, and which to several. */
#pragma once

#include "db/store.h"

/* 1 if any job has a claim on the store's line of this number. A segment's answers are cached. */
int job_line_set_has(const struct snapshot *snapshot, uint64_t line, struct error *err);
/* 1 if any of these lines, which lie in one segment, has a second claim on it. */
int job_line_set_shares(const struct snapshot *snapshot, uint64_t first, uint32_t count,
			struct error *err);

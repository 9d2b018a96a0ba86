/* A rising set of numbers, stored as runs: the gap before each, and its length if that is not 1. */
#pragma once

#include "base/wire.h"

struct range {
	uint32_t start, end;
};

/* `last_end` starts as 0. */
static inline void put_run(struct buf *out, uint32_t *last_end, struct range run)
{
	bool longer = run.end - run.start > 1;

	put_uint(out, (uint64_t)(run.start - *last_end) << 1 | longer);
	if (longer)
		put_uint(out, run.end - run.start - 2);
	*last_end = run.end;
}

/* Moves `run`, which starts as zero, to the next. One that passes `limit` makes the input bad. */
static inline bool get_run(struct wire *in, struct range *run, uint32_t limit)
{
	if (!in->in.len)
		return false;

	uint64_t head = get_uint(in);
	uint64_t start = run->end + (head >> 1);
	uint64_t end = start + (head & 1 ? (uint64_t)(uint32_t)get_uint(in) + 2 : 1);

	if (in->bad || end > limit) {
		*in = (struct wire){ S(""), true };
		return false;
	}
	*run = (struct range){ (uint32_t)start, (uint32_t)end };
	return true;
}

/* Stores the positions of the set bits. */
static inline void put_bitmap_runs(struct buf *out, const uint64_t *words, size_t count)
{
	struct range run = { 0 };
	uint32_t last_end = 0;
	uint64_t inside = 0;

	for (size_t w = 0; w <= count; w++) {
		uint64_t word = w < count ? words[w] : 0;

		for (uint64_t edges = word ^ (word << 1 | inside); edges; edges &= edges - 1) {
			run = (struct range){ run.end, (uint32_t)(w * 64) +
							       (uint32_t)__builtin_ctzll(edges) };
			if (!(word >> run.end % 64 & 1))
				put_run(out, &last_end, run);
		}
		inside = word >> 63;
	}
}

/*
 * The hash by which the start of a file is known again: the sum of the hashes of its blocks, each
 * mixed with its place. So parts of a file can be hashed at once, and joined at any byte.
 */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/slice.h"

struct text_hash {
	XXH3_state_t block; /* the one that is not whole yet */
	uint64_t sum;       /* of those before */
	uint64_t offset;
	bool is_partial; /* it lacks the start of `block`, which therefore does not count */
};

/* With an offset other than 0, this starts a part, which is good only for text_hash_join(). */
void text_hash_start(struct text_hash *h, uint64_t offset);
void text_hash_add(struct text_hash *h, struct slice text);
/*
 * A quick text_hash_add(), for text that `part` has hashed already. That part must have started
 * where `h` ends.
 */
void text_hash_join(struct text_hash *h, const struct text_hash *part, struct slice text);
uint64_t text_hash_value(const struct text_hash *h);

/* Memory that never moves and is freed all at once. Zero is empty. */
#pragma once

#include "base/alloc.h"
#include "base/slice.h"

struct arena {
	struct arena_block *block;
	size_t used, size; /* of that block */
	size_t total;
};

void arena_release(struct arena *arena);
/* Aligned for any integer or pointer, and not zeroed. */
void *arena_alloc(struct arena *arena, size_t size) __attribute__((returns_nonnull));
struct slice arena_copy(struct arena *arena, struct slice text);

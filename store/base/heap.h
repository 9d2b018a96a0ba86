/* A binary heap of pointers, for merging. Set `before`; the rest starts as zero. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

struct heap {
	VEC(void *) items;
	bool (*before)(const void *a, const void *b);
};

/* Frees the heap, but not its items. */
static inline void heap_release(struct heap *heap)
{
	vec_release(&heap->items);
}

/* The first item, or NULL. */
static inline void *heap_top(const struct heap *heap)
{
	return heap->items.len ? heap->items.at[0] : NULL;
}

void heap_push(struct heap *heap, void *item);
void *heap_pop(struct heap *heap);
/* Call this after changing the first item. */
void heap_top_changed(struct heap *heap);

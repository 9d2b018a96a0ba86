#include "base/arena.h"

enum { FIRST_BLOCK = 1000, LARGEST_BLOCK = 256 << 10 };

struct arena_block {
	struct arena_block *previous;
	uint64_t memory[];
};

void arena_release(struct arena *arena)
{
	for (struct arena_block *block = arena->block, *previous; block; block = previous) {
		previous = block->previous;
		free(block);
	}
	*arena = (struct arena){ 0 };
}

void *arena_alloc(struct arena *arena, size_t size)
{
	size = (size + 7) & ~(size_t)7;
	if (!arena->block || size > arena->size - arena->used) {
		size_t room = MAX(size, MIN(arena->total + FIRST_BLOCK, LARGEST_BLOCK));
		struct arena_block *block = xmalloc(sizeof(*block) + room);

		block->previous = arena->block;
		*arena = (struct arena){ block, 0, room, arena->total + room };
	}
	arena->used += size;
	return (char *)arena->block->memory + arena->used - size;
}

struct slice arena_copy(struct arena *arena, struct slice text)
{
	if (!text.len)
		return S("");
	return (struct slice){ memcpy(arena_alloc(arena, text.len), text.ptr, text.len), text.len };
}

#include "db/snapshot/segment_chain.h"

#include <pthread.h>

#include "base/file_pool.h"

enum { MOST_ON_HEAP = 1024 };

_Static_assert(sizeof(struct segment) <= FILE_POOL_LARGEST, "a descriptor must fit the pool");

/* All stores share these, as a union may have thousands of small ones. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct file_pool pool;
static size_t on_heap, in_pool;

static struct segment *place_copy(const struct segment *descriptor)
{
	pthread_mutex_lock(&lock);

	bool is_paged = on_heap == MOST_ON_HEAP;
	struct segment *segment =
		is_paged ? file_pool_take(&pool, sizeof(*segment)) : NEW(struct segment);

	++*(is_paged ? &in_pool : &on_heap);
	pthread_mutex_unlock(&lock);
	*segment = *descriptor;
	segment->is_paged = is_paged;
	return segment;
}

static void give_back(struct segment *segment)
{
	pthread_mutex_lock(&lock);
	if (!segment->is_paged) {
		on_heap--;
		free(segment);
	} else if (--in_pool) {
		file_pool_give_back(&pool, segment, sizeof(*segment));
	} else {
		file_pool_release(&pool);
	}
	pthread_mutex_unlock(&lock);
}

/* A loop, as the chain may be longer than the stack is deep. */
static void chain_free(void *object)
{
	for (struct segment *segment = object; segment;) {
		struct segment *previous = (struct segment *)segment->previous;

		shared_drop(segment->volume);
		buf_release(&segment->copy);
		give_back(segment);
		segment = shared_let_go(previous) ? previous : NULL;
	}
}

void segment_chain_add(const struct segment **last, const struct segment *descriptor)
{
	struct segment *segment = place_copy(descriptor);

	shared_init(&segment->shared, chain_free);
	shared_hold(segment->volume);
	segment->previous = *last;
	*last = segment;
}

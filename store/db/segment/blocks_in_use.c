#include "db/segment/blocks_in_use.h"

#include "db/snapshot/descriptor.h"

enum { BUCKETS = 1024 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(block_bucket, packed_block) buckets[BUCKETS];

/* A segment's random salt names it, as in the store's cache. */
static struct block_bucket *bucket_of(uint64_t salt, uint32_t index)
{
	return &buckets[(salt + index) % BUCKETS];
}

/* Under the lock. */
static struct packed_block *find_and_hold(uint64_t salt, uint32_t index)
{
	struct packed_block *block = LIST_FIRST(bucket_of(salt, index));

	while (block &&
	       (block->salt != salt || block->index != index || !shared_try_hold(&block->shared)))
		block = LIST_NEXT(block, in_use);
	return block;
}

const struct packed_block *block_in_use(const struct segment *segment, uint32_t index)
{
	pthread_mutex_lock(&lock);

	struct packed_block *block = find_and_hold(segment->salt, index);

	pthread_mutex_unlock(&lock);
	return block;
}

static void unlist_and_free(void *object)
{
	pthread_mutex_lock(&lock);
	LIST_REMOVE((struct packed_block *)object, in_use);
	pthread_mutex_unlock(&lock);
	block_free(object);
}

const struct packed_block *block_put_in_use(struct packed_block *block,
					    const struct segment *segment)
{
	pthread_mutex_lock(&lock);

	struct packed_block *other = find_and_hold(segment->salt, block->index);

	if (!other) {
		block->salt = segment->salt;
		block->shared.destroy = unlist_and_free;
		LIST_INSERT_HEAD(bucket_of(block->salt, block->index), block, in_use);
	}
	pthread_mutex_unlock(&lock);
	if (other)
		shared_drop(block);
	return other ? other : block;
}

#include "base/cache.h"

#include <pthread.h>
#include <sys/queue.h>

struct cache_item {
	LIST_ENTRY(cache_item) in_bucket;
	TAILQ_ENTRY(cache_item) by_age;
	const void *object;
	size_t cost, key_len;
	char key[];
};

LIST_HEAD(bucket, cache_item);
TAILQ_HEAD(items, cache_item);

struct cache {
	pthread_mutex_t lock;
	struct items oldest_first;
	struct bucket *buckets;
	size_t bucket_count, used, limit;
};

void shared_init(struct shared *object, void (*destroy)(void *object))
{
	atomic_init(&object->holders, 1);
	object->destroy = destroy;
}

void *shared_hold(const void *object)
{
	struct shared *shared = (struct shared *)object;

	if (shared)
		atomic_fetch_add_explicit(&shared->holders, 1, memory_order_relaxed);
	return shared;
}

bool shared_try_hold(struct shared *object)
{
	size_t holders = object->holders;

	while (holders && !atomic_compare_exchange_weak(&object->holders, &holders, holders + 1))
		;
	return holders;
}

bool shared_let_go(const void *object)
{
	struct shared *shared = (struct shared *)object;

	return shared && atomic_fetch_sub_explicit(&shared->holders, 1, memory_order_acq_rel) == 1;
}

void shared_drop(const void *object)
{
	if (shared_let_go(object))
		((const struct shared *)object)->destroy((void *)object);
}

void shared_drop_p(void *pointer)
{
	void *object;

	memcpy(&object, pointer, sizeof(object));
	shared_drop(object);
}

struct cache *cache_new(size_t limit)
{
	struct cache *c = NEW(struct cache);

	pthread_mutex_init(&c->lock, NULL);
	TAILQ_INIT(&c->oldest_first);
	c->bucket_count = MIN(limit / 2048 + 1, 1 << 20);
	c->buckets = xcalloc(c->bucket_count, sizeof(*c->buckets));
	c->limit = limit;
	return c;
}

void cache_free(struct cache *c)
{
	cache_clear(c);
	pthread_mutex_destroy(&c->lock);
	free(c->buckets);
	free(c);
}

static struct bucket *bucket_of(struct cache *c, struct slice key)
{
	return &c->buckets[slice_hash(key, 0) % c->bucket_count];
}

static struct cache_item *find(struct bucket *bucket, struct slice key)
{
	struct cache_item *item = LIST_FIRST(bucket);

	while (item && !slice_eq((struct slice){ item->key, item->key_len }, key))
		item = LIST_NEXT(item, in_bucket);
	return item;
}

static void evict(struct cache *c, struct cache_item *item, struct items *evicted)
{
	LIST_REMOVE(item, in_bucket);
	TAILQ_REMOVE(&c->oldest_first, item, by_age);
	TAILQ_INSERT_TAIL(evicted, item, by_age);
	c->used -= item->cost;
}

/* Shrinks to `limit` and unlocks. Objects are dropped outside the lock, as that can be slow. */
static void shrink_and_unlock(struct cache *c, size_t limit, struct items *evicted)
{
	while (c->used > limit)
		evict(c, TAILQ_FIRST(&c->oldest_first), evicted);
	pthread_mutex_unlock(&c->lock);
	for (struct cache_item *item = TAILQ_FIRST(evicted), *next; item; item = next) {
		next = TAILQ_NEXT(item, by_age);
		shared_drop(item->object);
		free(item);
	}
}

void cache_clear(struct cache *c)
{
	struct items evicted = TAILQ_HEAD_INITIALIZER(evicted);

	pthread_mutex_lock(&c->lock);
	shrink_and_unlock(c, 0, &evicted);
}

void *cache_get(struct cache *c, struct slice key)
{
	struct bucket *bucket = bucket_of(c, key);
	void *object = NULL;

	pthread_mutex_lock(&c->lock);
	struct cache_item *item = find(bucket, key);

	if (item) {
		TAILQ_REMOVE(&c->oldest_first, item, by_age);
		TAILQ_INSERT_TAIL(&c->oldest_first, item, by_age);
		object = shared_hold(item->object);
	}
	pthread_mutex_unlock(&c->lock);
	return object;
}

void cache_put(struct cache *c, struct slice key, const void *object, size_t cost)
{
	struct items evicted = TAILQ_HEAD_INITIALIZER(evicted);
	struct bucket *bucket = bucket_of(c, key);
	size_t size = sizeof(struct cache_item) + key.len;

	if (cost + size > c->limit)
		return;

	struct cache_item *item = xmalloc(size);

	*item = (struct cache_item){ .object = shared_hold(object), .cost = cost + size };
	item->key_len = key.len;
	if (key.len)
		memcpy(item->key, key.ptr, key.len);

	pthread_mutex_lock(&c->lock);
	struct cache_item *old = find(bucket, key);

	if (old)
		evict(c, old, &evicted);
	LIST_INSERT_HEAD(bucket, item, in_bucket);
	TAILQ_INSERT_TAIL(&c->oldest_first, item, by_age);
	c->used += item->cost;
	shrink_and_unlock(c, c->limit, &evicted);
}

/* Shared immutable objects, and a cache of them with a limit in bytes. Any thread may call. */
#pragma once

#include <stdatomic.h>

#include "base/alloc.h"
#include "base/slice.h"

/* The first member of an object that lives until its last holder drops it. */
struct shared {
	atomic_size_t holders;
	void (*destroy)(void *object);
};

/* Starts with one holder. */
void shared_init(struct shared *object, void (*destroy)(void *object));
/*
 * shared_hold() adds a holder and returns the object; shared_drop() removes one. Both accept NULL.
 */
void *shared_hold(const void *object);
void shared_drop(const void *object);
void shared_drop_p(void *pointer);
#define AUTO_DROP AUTO(shared_drop_p)
/* As shared_drop(), but gives true where that would destroy the object, which the caller must. */
bool shared_let_go(const void *object);
/* For one that is known without being held: adds a holder, unless it is being destroyed. */
bool shared_try_hold(struct shared *object);

struct cache;

struct cache *cache_new(size_t limit);
void cache_free(struct cache *c);
void cache_clear(struct cache *c);
/* The object, held for the caller, or NULL. */
void *cache_get(struct cache *c, struct slice key);
/*
 * Keeps the object under the key, in place of any other. `cost` is its size in bytes: once the
 * costs pass the limit, the objects that were used longest ago are dropped.
 */
void cache_put(struct cache *c, struct slice key, const void *object, size_t cost);

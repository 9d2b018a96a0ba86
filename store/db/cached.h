/* What is kept in store_cache(), and how to look it up there. */
#pragma once

#include "base/cache.h"

struct store;

/* The first byte of every key, which keeps the modules' keys apart. */
enum cached_kind {
	CACHED_CHUNK = 1, /* see chunk_key() */
	CACHED_STAND_IN,
	CACHED_REMOVALS,
	CACHED_LONG_NAMES,
	CACHED_CLAIMED,
	CACHED_LANGUAGE,
	CACHED_NORMAL,
	CACHED_METRIC_NAMES,
	CACHED_RANK_DIRS,
	CACHED_CONTENT,
	CACHED_SELECTION,
	CACHED_ROWS,
	CACHED_TIME_ORDER,
	CACHED_MODEL,
	CACHED_JOB_CENSUS,
	CACHED_JOB_ACCESS,
};

/* The place of one object in a store's cache, whether or not it is there. */
struct cached {
	struct cache *cache;
	char *key;
};

/* The formatted text tells it from the others of its kind. */
struct cached cached_at(const struct store *store, enum cached_kind kind, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));
void cached_release(struct cached *place);
#define AUTO_CACHED AUTO(cached_release) struct cached

/* As cache_get() and cache_put(). */
void *cached_get(const struct cached *place);
void cached_put(const struct cached *place, const void *object, size_t cost);

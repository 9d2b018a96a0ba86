/* What is kept in store_cache(), and how to look it up there. */
#pragma once

#include "base/cache.h"
#include "base/mtime_inputs.h"

struct snapshot;
struct store;

/* The first byte of every key, which keeps the modules' keys apart. */
enum cached_kind {
	CACHED_CHUNK = 1, /* see chunk_key() */
	CACHED_RECORDS,
	CACHED_STAND_IN,
	CACHED_REMOVALS,
	CACHED_HOST_ALIASES,
	CACHED_JOB_LINE_SET,
	CACHED_FIELD_COLUMN,
	CACHED_FILE_TABLES,
	CACHED_LANGUAGE,
	CACHED_NORMAL,
	CACHED_METRIC_NAMES,
	CACHED_RANK_DIRS,
	CACHED_RUN_VERSIONS,
	CACHED_CONTENT,
	CACHED_SELECTION,
	CACHED_ROWS,
	CACHED_TIME_ORDER,
	CACHED_MODEL,
	CACHED_JOB_TABLE,
	CACHED_FAULT_SIGHTINGS,
	CACHED_JOB_ACCESS,
	CACHED_AUTHORS,
	CACHED_SITE_RECORD,
	CACHED_NODE_HISTORY,
	CACHED_NODE_SURVEY,
	CACHED_ARRAY_NODE,
};

/*
 * The place of one object in a store's cache, whether or not it is there. It also records what is
 * read from cached_at() until cached_put(), and keeps that with the object (base/mtime_inputs.h).
 * At its release it notes the inputs of the object that was put, or else of the one that was found.
 */
struct cached {
	struct cache *cache;
	char *key;
	uint64_t generation;       /* of the only snapshot that the object suits, or 0 */
	struct mtime_inputs found; /* of what cached_get() gave */
	struct mtime_recording interrupted;
};

/* Names an object. The formatted text tells it from the others of its kind. */
struct cached cached_at(const struct store *store, enum cached_kind kind, const char *fmt, ...)
	__attribute__((format(printf, 3, 4)));
/* For an object that is right in one snapshot only. Another snapshot's takes its place. */
struct cached cached_in(const struct snapshot *snapshot, enum cached_kind kind, const char *name);
void cached_release(struct cached *place);
#define AUTO_CACHED AUTO(cached_release) struct cached

/* As cache_get() and cache_put(). */
void *cached_get(struct cached *place);
void cached_put(struct cached *place, const void *object, size_t cost);
/* Says that the object to be put takes over parts of the outdated one that was found. */
void cached_reuse(const struct cached *place);

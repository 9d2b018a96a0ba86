/* A store, and snapshots of it. Any thread may use either. */
#pragma once

#include "base/cache.h"
#include "base/error.h"
#include "base/intern.h"
#include "db/segment.h"

#define STORE_FORMAT 1
#define STORE_DEFAULT_CACHE ((size_t)96 << 20)

struct store;

struct store_options {
	bool write;      /* creates the store if need be */
	size_t cache;    /* bytes of decoded data to keep */
	size_t map_step; /* how much address space to map ahead; 0 for the default */
};

/* A process opens a store once at a time, and never keeps it across a fork. */
int store_open(const char *path, const struct store_options *options, struct store **out,
	       struct error *err);
void store_close(struct store *store);
DEFINE_AUTO(struct store, store_close);

/* Lines of one segment that were replaced or withdrawn. */
struct dead_range {
	uint64_t segment;
	uint32_t start, count;
	int64_t batch_time;
};

/* Every host, numbered from 1; number 0 is the empty name and means unknown. */
struct hosts {
	struct shared shared;
	struct interner names;
};

/* The store as it was after some batch. It holds no transaction; drop it before the store closes.
 */
struct snapshot {
	struct shared shared;
	struct store *store;
	uint64_t generation;  /* rises with each commit */
	int64_t created;      /* in seconds, as all batch times */
	int64_t latest_batch; /* `created` if there is none */
	uint32_t source_count, template_count;
	VEC(const struct segment *) segments; /* in order of arrival */
	VEC(struct dead_range) dead;          /* in order of segment */
	const struct hosts *hosts;
};

/* The newest snapshot, held for the caller. Costs a microsecond when nothing has changed. */
int store_snapshot(struct store *store, struct snapshot **out, struct error *err);

/* The position of the segment that holds the store's line of this number, or of the next one. */
size_t snapshot_find(const struct snapshot *snapshot, uint64_t line);
bool snapshot_is_dead(const struct snapshot *snapshot, uint64_t segment_id, uint32_t line);
/* The dead ranges of one segment. */
const struct dead_range *snapshot_dead(const struct snapshot *snapshot, uint64_t segment_id,
				       size_t *count);

const char *store_path(const struct store *store);
/* The time zone in which the store shows times, as a value of TZ. */
const char *store_zone(const struct store *store);
uint64_t store_disk_bytes(const struct store *store);
/* For anything that is costly to compute. Start a key with a letter that no other module uses. */
struct cache *store_cache(const struct store *store);

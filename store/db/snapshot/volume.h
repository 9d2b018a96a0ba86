/* The inside of an open store, for the files of db/ and for those that write a copy of one. */
#pragma once

#include <pthread.h>

#include "base/spool.h"
#include "db/lmdb/env.h"
#include "db/snapshot/removal_log.h"

/*
 * One database file. Compaction gives a store a new one, and the old one stays readable for as
 * long as a snapshot holds it.
 */
struct volume {
	struct shared shared;
	struct env *env;
	int64_t created;
	uint64_t lineage; /* see store_lineage() */
	char *zone;
	char *derived_by; /* the version of tallyfs that created or last rebuilt it */
	char *unicode;    /* the version of Unicode whose letters and digits made its tokens */
	struct removals erased;

	pthread_mutex_t lock;        /* guards the rest */
	struct templates *templates; /* or NULL */
	struct {
		const void *object;
		pthread_mutex_t making;
	} derived[2]; /* see db/derived.h */
};

/* Takes over the database, also if it fails. */
int volume_load(struct env *env, struct volume **out, struct error *err);

/* From a member's ids to the union's. */
struct id_map {
	const uint32_t *to; /* NULL if they are the same */
	uint32_t count;     /* of its ids, with 0 */
	uint64_t offset;    /* of `to` in the union's tables, plus 1; or 0 */
};

static inline uint32_t id_mapped(const struct id_map *map, uint32_t id)
{
	return map->to ? map->to[id] : id;
}

struct member {
	char *name;
	struct store *store;
	struct snapshot *snapshot; /* whose segments the union has taken, and which has no hosts */
	uint64_t first_line;       /* in the union */
	uint32_t history;          /* its place in the union's list */
	/* These two are the same throughout a history. */
	uint32_t first_source;
	uint64_t serial_shift; /* two histories may give the same serials to different lines */
	struct id_map hosts, templates;
};

/* The members that are one store at different times (union/union.h), oldest first. */
struct store_history {
	struct member *members;
	size_t count;
};

#define history_each(item, history) \
	for (struct member * (item) = (history)->members; (item) <= history_latest(history); \
	     (item)++)

static inline struct member *history_latest(const struct store_history *history)
{
	return history->members + history->count - 1;
}

struct store_union {
	VEC(struct member) members;
	VEC(struct store_history) histories;
	/* All their lines are shown by other members. */
	VEC(const struct segment *) hidden_segments;
	bool *is_source_hidden; /* by id, or NULL */
	struct templates *templates;
	struct removals erased;
	uint64_t disk_bytes;

	/* The maps, which grow with the number of members, so not on the heap. */
	struct spool tables;
	void *mapping;
};

struct store {
	char *path, *zone;
	struct store_options options;
	struct cache *cache;
	struct env *frozen; /* after store_pin(): the copy that snapshot_ledger() gives */
	uint64_t frozen_bytes;
	struct store_union *several; /* NULL for a plain store */
	bool sealed, shared;

	pthread_mutex_t lock; /* guards the rest */
	struct snapshot *newest;
	int64_t same_file_until_ns;
};

/* Each is empty. */
struct store *store_new(const char *path, const struct store_options *options);
struct snapshot *snapshot_new(struct store *store);
struct dead_lines *dead_new(void);
struct templates *templates_new(void);
struct hosts *hosts_new(void);
/* Once all names are added. */
void hosts_finish(struct hosts *hosts);

/* Where to read the values that later batches overwrite: sources, and what was learned. */
struct env *snapshot_ledger(const struct snapshot *snapshot);

/* Keys of SPACE_META. */
enum { META_CREATION, META_STATE, META_LEARNED, META_ERASED, META_INDEX };

/* The value of META_STATE. */
struct state {
	uint64_t lines, serial, sources, files, hosts, templates;
	uint64_t kills; /* the values in SPACE_DEAD */
	int64_t latest_batch, reread_time;
	uint64_t keys[LOOKUP_KINDS];
};

/* The value of META_CREATION. The last two say what derived the store; NULL is this program. */
void creation_put(struct changes *changes, int64_t created, uint64_t lineage, const char *zone,
		  const char *derived_by, const char *unicode);
void state_put(struct changes *changes, const struct state *state);
int state_get(struct txn *txn, struct state *state, struct error *err);
/* Takes the fields that every format starts with. Returns the format, which is 0 in format 1. */
uint64_t state_decode_start(struct wire *in, struct state *state);

/* The descriptor, and the value unless that is empty. The value must last until the commit. */
void segment_put(struct changes *changes, const struct segment *segment, struct slice value);

/* Sorts the ranges, and stores them as the value of this number in SPACE_DEAD. */
void dead_put(struct changes *changes, uint64_t number, struct dead_lines *kill);
/* `earlier` is an older list of the same volume, or NULL. */
int dead_load(struct txn *txn, const struct state *state, const struct dead_lines *earlier,
	      const struct dead_lines **out, struct error *err);
void removal_add_jobs(struct removal *removal, struct job_numbers more);
/* The value of META_ERASED. */
void removals_put(struct changes *changes, const struct removals *removals);
int removals_get(struct txn *txn, struct removals *out, struct error *err);

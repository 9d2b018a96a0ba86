/* What the files of db/ share and nobody else sees. */
#pragma once

#include <pthread.h>

#include "db/catalog/expired_marks.h"
#include "db/catalog/learned.h"
#include "db/catalog/removal_log.h"
#include "db/catalog/source.h"
#include "db/lmdb/env.h"

/*
 * One database file. Compaction gives a store a new one, and the old one stays readable for as
 * long as a snapshot holds it.
 */
struct volume {
	struct shared shared;
	struct env *env;
	int64_t created;
	char *zone;
	struct removals erased;

	pthread_mutex_t lock;        /* guards the rest */
	struct templates *templates; /* or NULL */
};

int volume_open(const struct store *store, struct volume **out, struct error *err);

struct store {
	char *path, *zone;
	struct store_options options;
	struct cache *cache;
	struct env *frozen; /* after store_pin(): the copy that snapshot_ledger() gives */
	uint64_t frozen_bytes;
	struct store_union *several; /* NULL for a plain store */
	bool sealed;

	pthread_mutex_t lock; /* guards the rest */
	struct snapshot *newest;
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
enum { META_ORIGIN, META_STATE, META_LEARNED, META_ERASED };

/* The value of META_STATE. */
struct state {
	uint64_t lines, serial, sources, hosts, templates;
	uint64_t kills; /* the values in SPACE_DEAD */
	int64_t latest_batch;
};

void state_put(struct changes *changes, const struct state *state);
int state_get(struct txn *txn, struct state *state, struct error *err);

/* The descriptor, and the value unless that is empty. The value must last until the commit. */
void segment_put(struct changes *changes, const struct segment *segment, struct slice value);

/* Sorts the ranges, and stores them as the value of this number in SPACE_DEAD. */
void dead_put(struct changes *changes, uint64_t number, struct dead_lines *kill);
/* `earlier` is an older list of the same volume, or NULL. */
int dead_load(struct txn *txn, const struct state *state, const struct dead_lines *earlier,
	      const struct dead_lines **out, struct error *err);
/* A new list, with these ranges too, which die at `time`. */
const struct dead_lines *dead_with(const struct dead_lines *earlier, const struct dead_range *more,
				   size_t count, uint32_t time);

void removal_add_jobs(struct removal *removal, struct job_numbers more);
/* The value of META_ERASED. */
void removals_put(struct changes *changes, const struct removals *removals);
int removals_get(struct txn *txn, struct removals *out, struct error *err);

void learned_put(struct changes *changes, const struct learned *learned, int64_t batch_time);

/* SPACE_NAMES finds a source by a 128-bit hash of its name or identity, which may be long. */
enum name_kind { BY_NAME, BY_IDENTITY, BY_TAG };

struct db_key name_key(enum name_kind kind, struct slice text);
int no_such_source(struct slice name, struct error *err);

void source_put(struct changes *changes, const struct source *source);
void source_put_names(struct changes *changes, const struct source *source);
void source_put_tag(struct changes *changes, uint32_t source, struct slice tag);
void source_file_put(struct changes *changes, uint32_t source, uint32_t index,
		     const struct source_file *file);
void expired_put(struct changes *changes, uint32_t source, uint32_t file,
		 const struct expired *expired);

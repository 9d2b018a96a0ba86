/*
 * A home for the table of jobs (job_table/table.h), which is too costly to leave to the cache. The
 * latest ones stay in memory for as long as the store has the same database, and one may be saved
 * as a file beside it. That file goes whenever the store is written anew.
 */
#pragma once

#include <pthread.h>

#include "base/spool.h"
#include "db/store.h"

/*
 * The store has two places, 0 and 1, for a shared object each. This gives the object of one, held
 * for the caller, or NULL.
 */
void *derived_get(const struct snapshot *snapshot, unsigned place);
void derived_keep(const struct snapshot *snapshot, unsigned place, const void *object);
/* Lets one thread at a time make the object of a place. Can be cancelled. */
int derived_lock(const struct snapshot *snapshot, unsigned place, pthread_mutex_t **held,
		 struct error *err);
void derived_unlock(pthread_mutex_t *const *held);

/*
 * Makes an empty spool read the saved file. False if there is none, or if the store is a union or
 * is shared, since those have other jobs.
 */
bool derived_file_open(const struct snapshot *snapshot, struct spool *out);

/* Puts the next bytes into `out`, which is empty, and gives 1 unless they are the last. */
typedef int piece_maker(void *context, struct buf *out, struct error *err);

/* Replaces the saved file, whole or not at all. A crash may lose it. */
int derived_file_replace(const struct snapshot *snapshot, piece_maker *next, void *context,
			 struct error *err);
void derived_file_remove(const struct snapshot *snapshot);

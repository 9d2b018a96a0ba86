/*
 * A store as files on a disk. This header is about its directory: whether it is a store, of which
 * format, and who may write to it now. Beside it, swap.h replaces the database within a store and
 * staging.h makes a new store appear, each whole or not at all; filesystem.h refuses the
 * filesystems that LMDB cannot use, and store_paths.h finds the stores in a directory of them.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

#define STORE_FORMAT 2

enum { DIRECTORY_LIVE, DIRECTORY_SEALED };

/* The format of the store at `path`, or a failure if it is none or a newer one. */
int directory_format(const char *path, bool *sealed, struct error *err);
/*
 * Gives DIRECTORY_LIVE or DIRECTORY_SEALED if `path` is a store that this version reads, and fails
 * otherwise. Writes nothing.
 */
int directory_check(const char *path, struct error *err);
/* Writes the file that marks a directory as a store of this format. Gives 0 or an errno. */
int directory_mark(int dir, bool sealed);
void directory_make_parents(const char *path);

/*
 * If `path` is missing or empty, makes it a store, calling fill() to create the database. Anything
 * else is left alone.
 */
int directory_create(const char *path, int (*fill)(const char *path, struct error *err),
		     struct error *err);

/* A descriptor that holds the writers' lock until it is closed. Without `wait`, may be -EAGAIN. */
int directory_lock(const char *path, bool wait, struct error *err);
/*
 * Says that this process waits for the lock, until the descriptor is closed, so that a long writer
 * makes way. Gives -1 where that cannot be said.
 */
int directory_queue(const char *path);
/* Whether any process waits for the lock, by directory_queue(). */
bool directory_is_wanted(const char *path);

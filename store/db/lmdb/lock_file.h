/* Prepares and watches LMDB's lock.mdb, which LMDB maps and trusts. Private to db/. */
#pragma once

#include <sys/stat.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/slice.h"

enum { MAX_READERS = 1024 };

/* Zero is none, as in a sealed store or on a read-only filesystem. */
struct lock_file {
	char *path;
	int fd;
	struct stat identity;
	const volatile uint32_t *start;
};

/* Opens lock.mdb. If that has to be created, it goes to the owner of the data. */
int lock_file_open(struct lock_file *lock, const char *store, bool writes, struct error *err);
/* LMDB clears its slots as it closes, so a file that was cut gets its length back first. */
void lock_file_mend_size(const struct lock_file *lock);
/*
 * Call this only after LMDB has closed the file, since closing any descriptor of a file drops all
 * the process's locks on it.
 */
void lock_file_close(struct lock_file *lock);

/* Whether it is gone, or another file has its name. */
bool lock_file_is_replaced(const struct lock_file *lock);
/* Whether it was overwritten while open, so that its mutexes could wait for ever. Needs a guard. */
bool lock_file_is_garbage(const struct lock_file *lock);

/*
 * Memory for records that may come in any number and must keep their addresses. It is mapped from
 * unlinked files in $TMPDIR, so the system can page it out, and little of it stays resident. Where
 * no such file can be made it is ordinary memory. Zero is empty. The caller locks, but any thread
 * may read a record meanwhile.
 */
#pragma once

#include "base/alloc.h"

enum { FILE_POOL_STEP = 8, FILE_POOL_LARGEST = 1280 };

struct pool_region {
	char *start;
	size_t size;
};

struct file_pool {
	VEC(struct pool_region) regions;
	char *next; /* the rest of the newest region of records */
	size_t left;
	void *unused[FILE_POOL_LARGEST / FILE_POOL_STEP + 1]; /* lists of freed records, by size */
	unsigned touches;
};

void file_pool_release(struct file_pool *o);

/* A zeroed record of at most FILE_POOL_LARGEST bytes. */
void *file_pool_take(struct file_pool *o, size_t size);
void file_pool_give_back(struct file_pool *o, void *record, size_t size);

/* A zeroed array of any size. */
void *file_pool_map(struct file_pool *o, size_t size);
void file_pool_unmap(struct file_pool *o, void *array);

/* Call this for each use. Now and then it gives the resident pages back to the system. */
void file_pool_touch(struct file_pool *o);

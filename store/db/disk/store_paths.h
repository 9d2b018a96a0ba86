/* Which stores some paths stand for. Each path is a store, or a directory of stores. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/error.h"

/* In a directory of stores, a file that names the members, one a line. */
#define SHARD_LIST "shards"

struct member_path {
	char *path;
	char *name;  /* the end of the path, with as many directories as make all names differ */
	bool listed; /* in a SHARD_LIST */
};

/* Zero is empty. */
struct member_paths {
	VEC(struct member_path) list; /* in order of name; listed ones stay together */
};

/*
 * Whether the path is no store itself, but holds a SHARD_LIST, a store, or a directory with such a
 * list.
 */
bool is_directory_of_stores(const char *path);

static inline bool are_several_stores(const char *const *paths, size_t count)
{
	return count > 1 || is_directory_of_stores(*paths);
}

/* Finds the stores, at least one. Fails if one is missing or comes twice, but opens none. */
int member_paths_find(const char *const *paths, size_t count, struct member_paths *out,
		      struct error *err);
void member_paths_release(struct member_paths *members);

/* Adds what to do about it to a failure of this member, and gives its code. */
int member_failed(const struct member_path *member, struct error *err);

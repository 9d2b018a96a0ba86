/* The parts of a file's path. */
#pragma once

#include "base/slice.h"

/* What follows the last slash, or the whole path if it has none. */
static inline struct slice base_name(struct slice path)
{
	const char *slash = path.len ? memrchr(path.ptr, '/', path.len) : NULL;

	return slash ? slice_between(slash + 1, slice_end(path)) : path;
}

/* What precedes the base name, with the last slash. It is empty if the path has no slash. */
static inline struct slice directory_part(struct slice path)
{
	return slice_head(path, path.len - base_name(path).len);
}

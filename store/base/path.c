#include "base/path.h"

struct slice base_name(struct slice path)
{
	const char *slash = path.len ? memrchr(path.ptr, '/', path.len) : NULL;

	return slash ? slice_between(slash + 1, slice_end(path)) : path;
}

struct slice directory_part(struct slice path)
{
	return slice_head(path, path.len - base_name(path).len);
}

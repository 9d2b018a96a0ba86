#include "db/cached.h"

#include <stdarg.h>
#include <stdio.h>

#include "db/store.h"

struct cached cached_at(const struct store *store, enum cached_kind kind, const char *fmt, ...)
{
	AUTO_FREE char *name = NULL;
	va_list args;

	va_start(args, fmt);
	if (vasprintf(&name, fmt, args) < 0)
		out_of_memory();
	va_end(args);
	return (struct cached){ store_cache(store), xprintf("%c%s", kind, name) };
}

void cached_release(struct cached *place)
{
	free(place->key);
}

void *cached_get(const struct cached *place)
{
	return cache_get(place->cache, slice_of(place->key));
}

void cached_put(const struct cached *place, const void *object, size_t cost)
{
	cache_put(place->cache, slice_of(place->key), object, cost);
}

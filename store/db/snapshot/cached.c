#include "db/snapshot/cached.h"

#include <stdarg.h>
#include <stdio.h>

#include "db/snapshot/snapshot.h"

struct cached_object {
	struct shared shared;
	const void *object;
	uint64_t generation;
	struct mtime_inputs inputs;
};

struct cached cached_at(const struct store *store, enum cached_kind kind, const char *fmt, ...)
{
	AUTO_FREE char *name = NULL;
	va_list args;

	va_start(args, fmt);
	if (vasprintf(&name, fmt, args) < 0)
		out_of_memory();
	va_end(args);
	return (struct cached){ store_cache(store), xprintf("%c%s", kind, name),
				.interrupted = mtime_begin(true) };
}

struct cached cached_in(const struct snapshot *snapshot, enum cached_kind kind, const char *name)
{
	struct cached place = cached_at(snapshot->store, kind, "%s", name);

	place.generation = snapshot->generation;
	return place;
}

void cached_release(struct cached *place)
{
	struct mtime_inputs read = mtime_recorded();

	mtime_resume(&place->interrupted);
	mtime_note(read);
	mtime_note(place->found);
	free(place->key);
}

void *cached_get(struct cached *place)
{
	AUTO_DROP struct cached_object *kept = cache_get(place->cache, slice_of(place->key));

	if (!kept || kept->generation != place->generation)
		return NULL;
	place->found = kept->inputs;
	return shared_hold(kept->object);
}

static void cached_object_free(void *kept)
{
	shared_drop(((struct cached_object *)kept)->object);
	free(kept);
}

void cached_put(struct cached *place, const void *object, size_t cost)
{
	AUTO_DROP struct cached_object *kept = NEW(struct cached_object);

	shared_init(&kept->shared, cached_object_free);
	kept->object = shared_hold(object);
	kept->generation = place->generation;
	kept->inputs = mtime_recorded();
	place->found = (struct mtime_inputs){ 0 };
	cache_put(place->cache, slice_of(place->key), kept, sizeof(*kept) + cost);
}

void cached_reuse(const struct cached *place)
{
	mtime_note(place->found);
}

/* What the files of db/ share and nobody else sees. */
#pragma once

#include <pthread.h>

#include "db/env.h"
#include "db/learned.h"
#include "db/source.h"

struct store {
	struct env *env;
	struct cache *cache;
	char *zone;
	int64_t created;

	pthread_mutex_t lock; /* guards the rest */
	struct snapshot *newest;
	struct templates *templates; /* or NULL */
	VEC(struct segment *) segments;
};

/* Keys of SPACE_META. */
enum { META_ORIGIN, META_STATE, META_LEARNED };

/* The value of META_STATE. */
struct state {
	uint64_t lines, sources, hosts, templates, dead;
	int64_t latest_batch;
};

void state_put(struct changes *changes, const struct state *state);
int state_get(struct txn *txn, struct state *state, struct error *err);

void learned_put(struct changes *changes, const struct learned *learned, int64_t batch_time);

void source_put(struct changes *changes, const struct source *source);
void source_put_names(struct changes *changes, const struct source *source);
void source_put_tag(struct changes *changes, uint32_t source, struct slice tag);
void source_file_put(struct changes *changes, uint32_t source, uint32_t index,
		     const struct source_file *file);

/* The state of the thread that reads the inputs. Private to ingest/. */
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "ingest/pipeline.h"

struct session {
	struct store *store;
	const struct ingest_options *options;
	struct ingest_report *report;
	struct error *err; /* for failures of the store, which end the ingest */
	size_t batch_bytes;
	struct writer *writer;
	struct pipeline *pipeline;

	/* The snapshot is from the last drain, and these say what it does not know. */
	struct snapshot *snapshot;
	struct interner identities, names;
	uint32_t source_count;
	struct target *target; /* the last one, as a source's files come together */
};

/* Waits until everything is committed, and takes a new snapshot. */
int session_drain(struct session *s);

/* Makes s->target the input's source, which may be new. */
int target_find(struct session *s, const struct input *in);
/* Reads s->target again from the store, once everything is committed. */
int target_reload(struct session *s);
bool target_exists(struct session *s, const char *identity);

/* Where to go on with a file. */
struct resume {
	XXH3_state_t hash;  /* of reach.bytes bytes */
	struct reach reach; /* what is stored, without a tail unless `complete` */
	uint32_t index;     /* of the source's file that it continues, or UINT32_MAX */
	bool replaces_tail;
	bool complete; /* the store has all of it */
};

uint64_t first_line_hash(struct slice head);

/*
 * Compares the input with the files of s->target. Gives 0, or 1 with `problem` set if the input
 * cannot be read. May leave the input anywhere.
 */
int resume_find(struct session *s, struct input *in, struct slice head, struct resume *out,
		struct error *problem);

/*
 * For a log without years: reads it through to find its first line's year from its mtime. Gives 0
 * for any other file. Leaves the input anywhere, and its failures to the pass that stores it.
 */
int survey_first_year(struct input *in, const struct feed *feed, struct slice head);

/* Reads the rest of the input into batches. If the input fails, sets `problem` and gives 0. */
int feed_pump(struct session *s, struct input *in, struct feed *feed, struct resume *resume,
	      struct error *problem);

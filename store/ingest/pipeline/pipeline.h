/*
 * Turns lines into segments on several threads. One thread fills batches with the lines of feeds
 * (feed.h), through fill_batch.c or add_lines.h, and only that thread calls the functions here. A
 * worker then takes a batch through stages.h: it parses each line, settles what lines inherit from
 * those before them, builds the segment, and commits. Batches are settled and committed in order.
 */
#pragma once

#include "db/writer.h"
#include "ingest/pipeline/batch.h"

struct pipeline;

/* What a rebuild does with each batch, on the worker's thread. */
struct rebuild_steps {
	/*
	 * The first step. It reads batch->deferred into the batch, or into `whole` if that is a
	 * segment that stays as it is.
	 */
	int (*load)(void *context, struct batch *batch, struct chunk_writer *whole,
		    struct error *err);
	/* The last step. It gives the segment's lines their stamps. */
	void (*stamp)(void *context, const struct batch *batch, const struct builder *builder,
		      struct chunk_writer *segment);
	void *context;
};

unsigned pipeline_threads(const struct ingest_options *options);
/*
 * `rebuild` may be NULL. With one thread, or if no more can be started, the caller's thread does
 * the workers' part too.
 */
struct pipeline *pipeline_new(struct writer *writer, const struct ingest_options *options,
			      const struct rebuild_steps *rebuild, struct ingest_report *report);
/* Drops what was not submitted. */
void pipeline_free(struct pipeline *p);
DEFINE_AUTO(struct pipeline, pipeline_free);

/* How much text a batch should have. */
size_t pipeline_batch_bytes(const struct pipeline *p);
/* The batch that is being filled. */
struct batch *pipeline_batch(struct pipeline *p);
/*
 * Hands the batch to a worker and starts another, whose text begins with what followed `keep_from`
 * in this one. Fails if any earlier batch has failed, after which nothing more is committed.
 */
int pipeline_submit(struct pipeline *p, size_t keep_from, struct error *err);
/* Waits until no submitted batch has a range any more. */
void pipeline_await_placed(struct pipeline *p);
/*
 * Submits the batch and waits until everything is committed. The caller may then use the writer
 * itself.
 */
int pipeline_drain(struct pipeline *p, struct error *err);

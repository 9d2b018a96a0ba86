/* The worker threads. Only the thread that reads the inputs calls these. */
#pragma once

#include "db/writer.h"
#include "ingest/pipeline/batch.h"

struct pipeline;

/* With one thread, or if no more can be started, the caller does the work. */
struct pipeline *pipeline_new(struct writer *writer, unsigned threads,
			      struct ingest_report *report);
/* Drops what was not submitted. */
void pipeline_free(struct pipeline *p);
DEFINE_AUTO(struct pipeline, pipeline_free);

/* The batch that is being filled. */
struct batch *pipeline_batch(struct pipeline *p);
/*
 * Passes it on and starts another, whose text begins with what followed `keep_from` in this one.
 * Fails if any earlier batch has, after which nothing more is committed.
 */
int pipeline_submit(struct pipeline *p, size_t keep_from, struct error *err);
/* Waits until no submitted batch has a range any more. */
void pipeline_await_placed(struct pipeline *p);
/* Submits the batch and waits until everything is committed, which frees the writer for the caller.
 */
int pipeline_drain(struct pipeline *p, struct error *err);

/*
 * Turns a batch into a segment. Several threads may parse and seal at once, while batches are
 * settled one at a time and in order, and so are they committed.
 */
#pragma once

#include "db/build/builder.h"
#include "db/writer.h"
#include "ingest/pipeline/batch.h"

void batch_parse(struct batch *batch, struct builder *builder, struct writer *writer);
int batch_settle(struct batch *batch, struct builder *builder, struct writer *writer,
		 struct error *err);
/* Gives NULL for a batch without lines. */
int batch_seal(struct batch *batch, struct builder *builder, struct chunk_writer **segment,
	       struct error *err);

/* Batches that the writer has, and that wait to share a transaction. Zero is empty. */
enum { LARGEST_GROUP = 8 };
struct commit_group {
	struct buf values[LARGEST_GROUP]; /* of their segments, which the writer borrows */
	size_t count, value_bytes;
	uint64_t lines, bytes;
	int64_t since_ms;
};

/* Adds a batch to the group, and takes its segment's value. */
void batch_stage(const struct receipt *receipt, struct chunk_writer *segment,
		 struct commit_group *group, struct writer *writer, struct ingest_report *report);
/* Whether it is so large or so old that it should not wait for another batch. */
bool commit_is_due(const struct commit_group *group);
/* Leaves the group empty. */
int batch_commit(struct commit_group *group, struct writer *writer, struct ingest_report *report,
		 struct error *err);

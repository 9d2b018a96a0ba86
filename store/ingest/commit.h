/*
 * Turns a batch into a segment. Several threads may parse and seal at once, while batches are
 * settled one at a time and in order, and so are they committed.
 */
#pragma once

#include "db/builder.h"
#include "db/writer.h"
#include "ingest/batch.h"

void batch_parse(struct batch *batch, struct builder *builder, struct writer *writer);
int batch_settle(struct batch *batch, struct builder *builder, struct writer *writer,
		 struct error *err);
/* Gives NULL for a batch without lines. */
int batch_seal(struct batch *batch, struct builder *builder, struct chunk_writer **segment,
	       struct error *err);
int batch_commit(const struct receipt *receipt, struct chunk_writer *segment, struct writer *writer,
		 struct ingest_report *report, struct error *err);

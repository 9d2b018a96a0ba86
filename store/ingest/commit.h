/* Turns a batch into a segment, in two steps. */
#pragma once

#include "db/builder.h"
#include "db/writer.h"
#include "ingest/batch.h"

/* What needs nothing but the batch. Several threads do this at once. */
int batch_build(struct batch *batch, struct builder *builder, struct error *err);
/* What depends on the batches before it, and the commit. */
int batch_commit(struct batch *batch, struct builder *builder, struct writer *writer,
		 struct ingest_report *report, struct error *err);

/* Gives lines what they take from those before them: years, the side of a clock change, times,
 * hosts. */
#pragma once

#include "db/builder.h"
#include "db/writer.h"
#include "ingest/batch.h"

/* Also makes each line's stamp its final time: UTC, with 0 seconds for none. */
int settle_lines(struct batch *batch, struct piece *piece, struct builder *builder,
		 struct writer *writer, struct error *err);

/*
 * Gives lines what they take from those before them: a year, the side of a clock change, a time and
 * a host.
 */
#pragma once

#include "db/writer.h"
#include "ingest/pipeline/batch.h"

/* Makes the time and the host of each parsed line final. */
int settle_lines(struct batch *batch, struct writer *writer, struct error *err);

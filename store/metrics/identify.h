/* What a metric measures, where its name alone does not tell. */
#pragma once

#include "metrics/catalogue.h"
#include "metrics/run.h"

/* Flags the wall-clock `cycles` of a table that was made from PAPI's output. */
struct metric run_qualify(const struct run *run, struct metric metric);

/* As catalogue_identify(), but the `cycles` of PAPI's high-level interface are wall_cycles. */
void run_identify(const struct run *run, struct metric metric, struct quantity *out);

static inline bool quantity_is_named(const struct quantity *q, const char *canonical)
{
	return slice_eq(buf_slice(&q->name), slice_of(canonical));
}

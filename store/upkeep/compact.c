#include "upkeep/compact.h"

#include "formats/jobs/claim.h"

static bool fit_fact(enum fact_table table, struct slice key, struct slice value, uint32_t line,
		     const uint32_t *kept, struct buf *out)
{
	return table == FACT_JOB && claim_shorten(key, value, line, kept, out);
}

int compact(struct writer *writer, struct error *err)
{
	return writer_compact(writer, fit_fact, err);
}

/* How often each source holds each stem, from a pass over the text in bounded memory. */
#pragma once

#include "query/selection.h"

struct source_posting {
	struct slice stem;
	uint32_t source;
	uint64_t count; /* of tokens */
};

typedef int source_posting_visitor(const struct source_posting *posting, void *context,
				   struct error *err);

/* In order of stem and then of source, until visit() fails. Can be cancelled. */
int source_postings_each(const struct selection *selection, source_posting_visitor *visit,
			 void *context, struct error *err);

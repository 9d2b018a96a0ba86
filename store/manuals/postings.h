/* How often each source holds each stem, from a pass over the text in bounded memory. */
#pragma once

#include "query/selection.h"

struct source_posting {
	uint32_t source;
	uint64_t count; /* of tokens */
};

/* Some of a stem's postings, at least one. */
struct stem_postings {
	struct slice stem;
	const struct source_posting *at;
	size_t count;
	bool starts_stem;
};

typedef int source_posting_visitor(const struct stem_postings *postings, void *context,
				   struct error *err);

/* In order of stem and then of source, until visit() fails. It may run on another thread. Can be
 * cancelled. */
int source_postings_each(const struct selection *selection, source_posting_visitor *visit,
			 void *context, struct error *err);

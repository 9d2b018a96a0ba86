/* Notices when a counter that should only rise has fallen. */
#pragma once

#include "base/intern.h"
#include "formats/counters/writer.h"

/* Zero is empty. Memory is bounded: past some hundred thousand series, it starts afresh. */
struct monotonic_check {
	struct interner series;
	VEC(struct number) latest;
	struct buf key;
	size_t sample_bytes; /* of the key */
	bool warned;
};

void monotonic_release(struct monotonic_check *r);
/* Says whose values follow. A series is a metric with one host and one set of labels. */
void monotonic_sample(struct monotonic_check *r, struct slice host, const struct label_cell *labels,
		      size_t label_count);
/* Warns of the first fall in a sample. `id` is the writer's for the metric called `name`. */
void monotonic_check(struct monotonic_check *r, struct sink *sink, uint32_t id, struct slice name,
		     struct number value);

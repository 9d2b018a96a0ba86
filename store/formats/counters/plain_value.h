/* Values of tools that write bare numbers with a decimal point, whatever the locale. */
#pragma once

#include "formats/counters/writer.h"

bool plain_number(struct slice text, struct number *out);

/* Adds a value to the current sample. Warns of one that is negative, and of stray text. */
void plain_value(struct counters *writer, struct sink *sink, struct metric metric,
		 struct slice text);

/* counters_sample() with labels by name, of which the empty ones are left out. At most 8. */
void plain_sample(struct counters *writer, size_t last_index, const struct sample *sample,
		  const struct sample_label *labels, size_t label_count);

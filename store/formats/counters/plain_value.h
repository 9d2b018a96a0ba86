/* Values of tools that write bare numbers, and what stands in place of one. */
#pragma once

#include "formats/counters/writer.h"

/* Reads a number that has a decimal point, whatever the locale, and no unit. */
bool plain_number(struct slice text, struct number *out);

/* Adds a value to the current sample. Warns of one that is negative, and of stray text. */
void plain_value(struct counters *writer, struct sink *sink, struct metric metric,
		 struct slice text);

/* Adds a missing value, with the start of `text` as the reason. */
void plain_missing(struct counters *writer, uint32_t metric, struct slice text);
/* Warns of text that stands where the number for `name` should. */
void plain_warn_stray(struct sink *sink, struct slice name, struct slice text);

/* Warns of a row that has another number of cells than its header. */
void plain_warn_ragged(struct sink *sink, size_t expected, size_t found);

/* counters_sample() with labels by name, of which the empty ones are left out. At most 8. */
void plain_sample(struct counters *writer, size_t last_index, const struct sample *sample,
		  const struct sample_label *labels, size_t label_count);

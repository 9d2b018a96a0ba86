/* How many lines of a selection hold each word, from the dictionaries and without the text. */
#pragma once

#include "query/selection.h"

/* Calls visit() for each folded word, the most frequent first and then in order, until it fails. */
int selection_word_counts(const struct selection *selection,
			  int (*visit)(struct slice word, uint64_t lines, void *context,
				       struct error *err),
			  void *context, struct error *err);

/* The words of a selection, and how many of its lines hold each. */
#pragma once

#include "query/selection.h"

/* Calls visit() once for each, folded and in order, until it fails. */
int selection_words(const struct selection *selection,
		    int (*visit)(struct slice word, void *context, struct error *err),
		    void *context, struct error *err);
/* Calls visit() for each folded word, the most frequent first and then in order, until it fails. */
int selection_word_counts(const struct selection *selection,
			  int (*visit)(struct slice word, uint64_t lines, void *context,
				       struct error *err),
			  void *context, struct error *err);

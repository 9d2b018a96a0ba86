/* The words of a selection, from the dictionaries. */
#pragma once

#include "query/selection.h"

/* Calls visit() once for each, folded and in order, until it fails. */
int selection_words(const struct selection *selection,
		    int (*visit)(struct slice word, void *context, struct error *err),
		    void *context, struct error *err);

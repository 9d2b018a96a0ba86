/*
 * Finds the oldest template that covers a shape. Later templates cannot change that answer, which
 * is why a message keeps its template. A zeroed index is empty.
 */
#pragma once

#include "text/templates/words.h"

struct template_index {
	struct interner forms; /* hashes */
	VEC(uint32_t) ids;     /* for each form */
	struct interner skeletons;
	VEC(struct layouts) layouts; /* for each skeleton */
};

void template_index_release(struct template_index *x);
void template_index_add(struct template_index *x, const struct template_words *template,
			uint32_t id);
/* INTERN_NONE if there is none. */
uint32_t template_index_find(const struct template_index *x, const struct template_words *shape);

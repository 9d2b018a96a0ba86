/* The two halves of input_walk(), which may run on different machines. */
#pragma once

#include "ingest/walk/listing.h"

/* Zero is empty. It owns the indexes of its origins. */
struct walk {
	struct listing listing;
	int64_t listed; /* when the listing began, in microseconds */
};

void walk_release(struct walk *walk);
/* Lists the files, and settles their order and names. */
void walk_list(struct walk *walk, char *const *paths, size_t count,
	       const struct input_visitor *visitor);
int walk_visit(const struct walk *walk, const struct input_visitor *visitor);

/* The index of an argument that is an archive, or NULL. Failures are left for the visit. */
struct archive_index *walk_list_ahead(const struct listing *l, const struct listed_file *e,
				      const struct input_visitor *visitor);

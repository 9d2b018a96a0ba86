/*
 * store/ingest/walk decides which files an ingest reads, in what order, and under what names. It
 * works in two halves, which input_walk() runs in turn and which may also run on different
 * machines. walk_list() expands the arguments into a listing (list_files.c, listing.h), and groups
 * the rotations of a log into one source, oldest first (rotation.c). walk_visit() then opens each
 * file (safe_open.h), has ../decode unwrap it, and hands its text to the visitor (visit.h).
 * Other threads may have opened a small file by then (open_ahead.h).
 */
#pragma once

#include "ingest/walk/listing.h"

/* Zero is empty. It owns the indexes of its origins. */
struct walk {
	struct listing listing;
};

void walk_release(struct walk *walk);
/* Lists the files, and settles their order and names. */
void walk_list(struct walk *walk, char *const *paths, size_t count,
	       const struct input_visitor *visitor);
int walk_visit(const struct walk *walk, const struct input_visitor *visitor);

/* The index of an argument that is an archive, or NULL. Failures are left for the visit. */
struct archive_index *walk_list_ahead(const struct listing *l, const struct listed_file *e,
				      const struct input_visitor *visitor);

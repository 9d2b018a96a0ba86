/*
 * Finds where a log's earlier files have gone, when the ingest was not given them: in its own
 * directory and in those right below, as logrotate's `olddir` usually is.
 */
#pragma once

#include "base/buf.h"
#include "ingest/decode/input.h"

/* The last directory that was searched, as many logs in one directory are rotated at once. */
struct neighbours {
	struct buf directory;
	int64_t mtime, fresh_until_ms;
	struct buf paths; /* below the directory, each with a NUL */
	VEC(struct neighbour {
		uint32_t inode_number;
		size_t path, name; /* where they start in `paths` */
	}) by_name,
		by_inode;
};

void neighbours_release(struct neighbours *n);

/*
 * Gives the visitor, oldest first and as files of `log`'s source, its rotations that were written
 * to since that time. Other files with such an mtime come as guesses, if they have a name like the
 * log's or the inode of this number. Gives how many rotations there were.
 */
int neighbours_visit(const struct input_visitor *visitor, const struct input *log, int64_t since,
		     uint32_t inode_number);

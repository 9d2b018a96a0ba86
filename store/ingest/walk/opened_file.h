/* A listed file on disk, while it is open. */
#pragma once

#include "ingest/walk/visit.h"

/* Its stream points into it, so it must not be moved. Zero is a file that is closed. */
struct opened_file {
	struct file_visit visit;
	struct meter meter;
	char *path;
	int fd;
	struct stat st;        /* when it was opened */
	struct stream *stream; /* NULL if it could not be opened, and then: */
	int cause;             /* an errno */
	bool is_pipe, was_replaced;
};

/* On any thread. Reading it counts as no progress until the caller sets meter.progress. */
void opened_file_open(struct opened_file *f, const struct listing *l, const struct listed_file *e,
		      const struct input_visitor *visitor);
void opened_file_close(struct opened_file *f);

/* Whether it has been written to, renamed or given other rights since it was opened. */
bool opened_file_has_changed(const struct opened_file *f);

/*
 * A pipe is copied into an unlinked file, which is stored in rounds as it grows. So the store is
 * never locked while the pipe is quiet, and its text can be read as often as a file's.
 */
#pragma once

#include "ingest/source/resume.h"
#include "ingest/walk/visit.h"

/* Set `session`, `visit` and `fd`, and call pipe_start(). */
struct pipe {
	struct session *session;
	struct file_visit visit;
	int fd;                 /* owned; -1 after its end */
	bool waits_for_writers; /* a named pipe, which does not end when its writer leaves */
	int spool;
	uint64_t size, stored, released; /* of the spool; `stored` is its size at the last round */
	bool is_text, is_done;
	struct bookmark *mark;
};

int pipe_start(struct pipe *p);
void pipe_release(struct pipe *p);
/* Moves what the pipe has now into the spool. */
int pipe_read(struct pipe *p);
/* Stores what the spool has gained. With `is_last`, or after the pipe's end, that is all of it. */
int pipe_store(struct pipe *p, bool is_last);

/* For a plain ingest: reads a pipe to its end. It borrows the descriptor. */
int pipe_ingest(struct session *s, const struct file_visit *visit, int fd);

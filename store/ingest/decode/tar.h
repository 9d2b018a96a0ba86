/* One pass over a tar archive, through libarchive. */
#pragma once

#include "ingest/decode/stream.h"

struct tar;

/* Valid until the next member. Paths have no empty or "." components. */
struct tar_member {
	struct slice path;
	struct slice link; /* the earlier member that this is a hard link to, or empty */
	mode_t type;
	struct file_status status; /* as its header claims */
};

bool is_tar(struct slice head);

/* Reads the borrowed stream from its start. */
struct tar *tar_open(struct stream *s);
void tar_close(struct tar *t);
DEFINE_AUTO(struct tar, tar_close);

/* 1 and the next member; 0 at the end. Failures are those of input_read(). */
int tar_next(struct tar *t, struct tar_member *member, struct error *err);
/* The current member's content. Free it before moving on. */
struct stream *tar_content(struct tar *t, const char *path);

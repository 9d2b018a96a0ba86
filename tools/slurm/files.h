/* Reads and writes the small files through which the submitter and its tasks talk, each whole. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Appends all that is left to read. Gives 0 or an errno. */
int read_rest(int fd, struct buf *out);

/* Appends the file's content. */
int load_file(const char *path, struct buf *out, struct error *err);

/* Replaces the file's content. Its readers see either the old or the new. */
int save_file(const char *path, struct slice content, struct error *err);

/* What the filesystem tells about whether a file is one that was seen before. */
#pragma once

#include <sys/stat.h>

#include "ingest/walk/listing.h"

/*
 * For struct input. `path` is relative to the descriptor, or empty. Gives 0 if there is no such
 * file. The lower half is that of the inode's number, which a directory's listing shows.
 */
uint64_t file_inode(int fd, const char *path);
/* For a member of the archive with this inode and mtime, by its absolute path. */
uint64_t member_inode(uint64_t archive, int64_t mtime, const char *path);
uint64_t file_version(const struct stat *st);
/* Whether another file has taken the place of one that was listed. `st` is what is there now. */
bool was_replaced(const struct listed_file *listed, const struct stat *st);

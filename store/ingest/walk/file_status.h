/*
 * Works out whose a file is, for its origin: whether the site vouches for it, and whether everyone
 * could read it where it lay. jobs/author.h draws the consequences.
 */
#pragma once

#include <sys/stat.h>

#include "ingest/decode/input.h"

int64_t time_of_timespec(struct timespec t);

/*
 * The status of an open file. What has no place in a filesystem, such as a pipe from another
 * program, is the private text of the user who ingests it.
 */
struct file_status file_status_of(int fd, const struct stat *st);
/* The same, and quicker if `place` is the absolute path without links by which it was opened. */
struct file_status file_status_at(int fd, const struct stat *st, const char *place);

/*
 * Whether a file with this owner and mode is the site's: it belongs to root, to the user who
 * ingests it or to the account of a scheduler or of syslog, and not everyone may write to it.
 * `name` is the owner's name as an archive gives it, or NULL.
 */
bool file_is_sites(uint32_t uid, const char *name, uint32_t mode);

/* Whether everyone may pass through the directories of an absolute path. */
bool way_is_open(const char *path);

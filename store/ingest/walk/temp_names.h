/* Files that are written under one name to be renamed to another, as by rsync and editors. */
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

/* Whether the file has such a name, and has changed within the last minute. */
bool is_temp_name(const char *path, const struct stat *st);

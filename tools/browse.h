/* What the commands that read the tree without FUSE share. */
#pragma once

#include "fs/tree.h"

/*
 * Prints the file, or lists the directory, at each path of a store. Paths are taken as the kernel
 * would: with links, `.`, `..` and spare slashes. Returns the exit status.
 */
int browse(const char *store, char *const *paths, size_t count, enum node_kind wanted);

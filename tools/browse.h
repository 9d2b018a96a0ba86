/* What the commands that read the tree without FUSE share. */
#pragma once

#include "fs/tree.h"

/* As tree_resolve(), for a path as browse() takes it. */
int browse_resolve(struct tree *tree, const char *given, struct node **out, struct error *err);

/*
 * Prints the file, or lists the directory, at each path of a store. Paths are taken as the kernel
 * would: with links, `.`, `..` and spare slashes. Returns the exit status.
 */
int browse(char *store, char *const *paths, size_t count, enum node_kind wanted);

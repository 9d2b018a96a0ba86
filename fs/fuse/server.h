/*
 * fs/fuse/ serves the tree of fs/tree.h to the kernel, through libfuse's low-level API, and knows
 * nothing of any one view. A process has one server, and makes it after any fork.
 *
 * The threads of workers.h call the handlers in adapter.c (names and attributes), files.c and
 * listings.c. The kernel names a file by an inode, so a handler rebuilds the path from the table in
 * inodes.h, resolves it in the tree and replies from the node's content. An inode stays while its
 * file only grows; any other change gives the name a new inode, so no reader sees two versions
 * mixed. On a shared mount, permissions.c turns a node's reader into an owner and a mode, which the
 * kernel enforces.
 */
#pragma once

#include "fs/tree.h"

struct server;

struct server_options {
	const char *const *stores; /* absolute paths; the first names the mount */
	size_t store_count;
	const char *fuse;  /* options for libfuse, joined by commas */
	unsigned max_read; /* as among those, or 0 */
	bool allow_other;  /* as among those */
	bool has_admin_group;
	uint32_t admin_group;
	struct tree_options tree;
	void (*log)(const char *text); /* told why a request failed, from any thread */
};

/* NULL if libfuse refuses an option, which it names on standard error. `options` must last. */
struct server *server_new(const struct server_options *options);
/* Unmounts if need be. */
void server_free(struct server *server);
DEFINE_AUTO(struct server, server_free);

/* Opens the store and mounts it. `dir` is an absolute path. */
int server_mount(struct server *server, const char *dir, struct error *err);
/* Answers requests until an unmount, SIGTERM, SIGINT or SIGHUP. */
int server_run(struct server *server, struct error *err);

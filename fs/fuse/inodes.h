/*
 * The names that the kernel knows. For a file, an inode stands for one content and whatever
 * continues it; any other change gives the name a new inode. Any thread may call.
 */
#pragma once

#include "base/buf.h"
#include "fs/tree.h"

struct inodes;
struct inode;

struct inodes *inodes_new(void);
void inodes_free(struct inodes *table);
struct inode *inodes_root(struct inodes *table);

/* Read this before resolving a file. It tells later whether another thread has got ahead. */
uint64_t inodes_clock(struct inodes *table);

/* What resolving a name gave. */
struct node_sighting {
	enum node_kind kind;
	const struct content *content; /* held; NULL for a directory */
	uint64_t clock;
	uint32_t reader; /* as node_reader() gives it; another one gets another inode */
};

void node_sighting_release(struct node_sighting *seen);

/*
 * The inode for a name, with one more lookup counted. For a short while it keeps the content,
 * so the open or stat that follows succeeds however fast the file changes. If another thread saw
 * more of a growing file, that replaces `seen->content`.
 */
struct inode *inodes_enter(struct inodes *table, struct inode *parent, struct slice name,
			   struct node_sighting *seen);
void inodes_forget(struct inodes *table, struct inode *inode, uint64_t lookups);

/*
 * The content that a file keeps because it is open or was just looked up, held for the caller,
 * or NULL. *is_open may be NULL.
 */
const struct content *inodes_content(struct inodes *table, struct inode *file, bool *is_open);
/* Moves the file on to `content` and returns true, if that continues it. */
bool inodes_advance(struct inodes *table, struct inode *file, const struct content *content);
/* From open to close a file keeps its content, which is this unless it already has one. */
void inodes_open(struct inodes *table, struct inode *file, const struct content *content);
void inodes_close(struct inodes *table, struct inode *file);

/* Lets go of the contents that lookups have kept for long enough. */
void inodes_expire(struct inodes *table);

/* These never change. The root is its own parent. */
enum node_kind inode_kind(const struct inode *inode);
const struct inode *inode_parent(const struct inode *inode);
uint32_t inode_reader(const struct inode *inode);
uint64_t inode_number(const struct inode *inode);
/* Appends the path, as tree_resolve() takes it. */
void inode_path(const struct inode *inode, struct buf *out);
/* The number that a subdirectory has or will have. A file's also depends on its content. */
uint64_t inode_child_number(const struct inode *parent, struct slice name);

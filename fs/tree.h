/*
 * fs/ shows a store as a tree of read-only files. This header is what its two users see, the FUSE
 * adapter (fs/fuse/) and `tallyfs cat`; the views that fill the tree see fs/node.h. Any thread may
 * call.
 *
 * A read takes three steps. tree_resolve() walks a path, name by name, to a node: what that path
 * stands for in the store's newest snapshot, such as "the count of these lines". node_content() has
 * the node's view make a content: the file's exact size, its mtime and a way to get its bytes. A
 * cursor then reads that content at any offset. Nodes and contents never change, so threads share
 * them and caches keep them, and an open file stays whole while an ingest goes on.
 */
#pragma once

#include "base/cache.h"
#include "base/error.h"

struct tree;
struct node; /* a shared object: a path, as it was when it was resolved */

struct tree_options {
	size_t cache;      /* bytes */
	int64_t job_slack; /* microseconds by which a line may miss a job's time on a node */
	bool snapshot;     /* shows the store as it is when it is opened, for good */
	bool shared;       /* users read their own jobs in it, which hold no one else's text */
};
extern const struct tree_options tree_defaults;

/* Opens the store, so a process that forks does this afterwards. */
int tree_open(const char *store, const struct tree_options *options, struct tree **out,
	      struct error *err);
/* The same for several, or for directories of stores. These make a snapshot. */
int tree_open_all(const char *const *stores, size_t count, const struct tree_options *options,
		  struct tree **out, struct error *err);
/* Every node, content and cursor must be gone. */
void tree_close(struct tree *tree);
DEFINE_AUTO(struct tree, tree_close);

/*
 * For a tree that will serve many requests: does now what would otherwise make the first one slow.
 */
void tree_warm(struct tree *tree);
/* Lets go of what is cached from before the store's last change. Call it now and then. */
void tree_sweep(struct tree *tree);

struct tree_totals {
	int64_t created; /* in seconds; also the mtime of every directory */
	uint64_t disk_bytes, sources;
};

int tree_totals(struct tree *tree, struct tree_totals *out, struct error *err);

enum node_kind { NODE_DIR, NODE_FILE, NODE_LINK };

/*
 * Resolves names joined by single slashes ("" is the root) in the store's newest state, and holds
 * the node for the caller. It follows no link. Cheap: it reads no lines. A refusal is -ENOENT,
 * -ENOTDIR or -EINVAL, with the reason in `err`.
 */
int tree_resolve(struct tree *tree, struct slice path, struct node **out, struct error *err);
enum node_kind node_kind(const struct node *node);
const struct node *node_parent(const struct node *node);

/* Who may read a node beside the administrators: the user with this uid, or one of these. */
#define READER_ADMIN UINT32_C(0)  /* no one */
#define READER_PASSING UINT32_MAX /* no one, but anyone may pass through it */

/* Asks NSS, and may read the claims on a job's lines. Can be cancelled. */
int node_reader(const struct node *node, uint32_t *out, struct error *err);

/* Identifies some bytes, to tell later whether a file has changed. */
struct mark {
	uint64_t size, digest;
};

/* A shared, immutable object: a file's bytes, a link's target or a directory's listing. */
struct content {
	struct shared shared;
	const struct content_type *type;
	struct mark mark;
	int64_t batch_time; /* of the latest batch among its inputs */
	bool grows;         /* later batches usually only add to its end */
};

/* Held for the caller. Can be slow, and cancelled (base/cancel.h); asking again is cheap. */
int node_content(const struct node *node, struct content **out, struct error *err);

/* Whether the file may keep its inode: it is unchanged, or it grows and has only been added to. */
bool content_continues(const struct content *content, struct mark earlier);

/*
 * The mtime to show at the time `now`. rsync compares whole seconds, so for two seconds after a
 * batch, while another could change the file in the same second, this is not yet the final value.
 */
int64_t content_mtime(const struct content *content, int64_t now);

/* A position in some content, which it holds. It serves one thread at a time. */
struct cursor;

struct cursor *cursor_open(const struct content *content);
/*
 * Turns off reading ahead. That is for a reader that keeps running while it is served, since a
 * second thread would take its core.
 */
void cursor_stay_alone(struct cursor *c);
/*
 * Has a spare core start on a large content, for a reader that will read it in steps of this size.
 */
void cursor_expect_reads(struct cursor *c, size_t size);
void cursor_close(struct cursor *cursor);
DEFINE_AUTO(struct cursor, cursor_close);

/*
 * Gives the n bytes at `offset`, or fewer only at the end, valid until the next call. Any offset
 * works, and reading on from the last one is fastest. Can be cancelled.
 */
int cursor_read(struct cursor *cursor, uint64_t offset, size_t n, struct slice *out,
		struct error *err);
/*
 * Says that the bytes of the last read are done with, and that the next read may be long in coming.
 */
void cursor_rest(struct cursor *c);
/* Frees all the memory that the cursor can make again. */
void cursor_empty(struct cursor *c);

struct listed {
	enum node_kind kind;
	struct slice name; /* at most 255 bytes; valid until the next call */
};

/* In a directory: 1 and the entry at *offset (first 0), which moves on; or 0 at the end. */
int cursor_entry(struct cursor *cursor, uint64_t *offset, struct listed *out, struct error *err);

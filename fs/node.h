/*
 * The tree as views see it. A view is a node_type, named by a row in its directory's entries. A
 * file's type has a render() that writes all its bytes, or an open() if they may be too many for
 * that. A directory's type has entries, and perhaps a lookup() for names such as a job's id. A
 * child starts with its parent's snapshot, query and data, so each name in a path adds to those
 * before it.
 *
 * A view says nothing about its mtime, which follows from what it reads (base/mtime_inputs.h). On a
 * shared mount only administrators can read it, unless its row gives an `access`.
 */
#pragma once

#include "base/mtime_inputs.h"
#include "base/spool.h"
#include "db/snapshot/removal_log.h"
#include "fs/tree.h"

struct filter;

/*
 * What a file or key shows. On a shared mount, this decides whether the user who owns a directory
 * above it may read it (fs/access.c).
 */
enum access {
	ACCESS_CLOSED, /* it may show what is another user's, as the lines of a job's nodes do */
	ACCESS_RECORD, /* the scheduler's record of the owner's job */
	ACCESS_LINES,  /* the lines of the owner's job, and what is worked out from them */
	ACCESS_JOINS,  /* also the records of every job that those lines name */
};

struct node {
	struct shared shared;
	const struct node_type *type;
	struct node *parent;
	char *path;
	size_t cost;   /* lookup() adds the size of anything large that it attaches */
	bool passable; /* as in its row */
	/* Optional: only removals of these lines concern the files that this directory lists. */
	struct removal_scope scope;
	/* A child starts with its parent's values of these. */
	const struct tree_options *options;
	struct snapshot *snapshot;
	struct query *query;         /* the lines that it stands for; NULL is all */
	const struct filter *filter; /* the jobs, nodes or values that it stands for; NULL is all */
	const void *data;            /* a shared object of the view's choosing */
	const void *row;             /* something static: the `row` of its entry, if that has one */
	struct mtime_inputs inputs;  /* what was read to look it up, and the names above it */
	enum access access; /* that of its entry or key; so a key's values have the key's */
};

/* For lookup(): each takes over the caller's hold. */
void node_set_query(struct node *node, struct query *query);
void node_set_filter(struct node *node, const struct filter *filter);
void node_set_data(struct node *node, const void *data);

/*
 * For a view that compares with another path: gives that path's node in the same snapshot, held for
 * the caller.
 */
int node_resolve(struct snapshot *snapshot, const struct tree_options *options, struct slice path,
		 struct node **out, struct error *err);

/* Whether the tree is shared, and the node lies in a directory whose type has an owner(). */
bool node_may_be_owned(const struct node *node);

/* A file or a listing while it is written. */
struct rendering {
	struct spool spool;
	uint64_t next_check; /* the size at which to ask whether it is cancelled */
	/* If this is set, rendering_list() writes only the value whose name was cut to it. */
	struct slice cut_name;
};

/* Append to this, and call rendering_drain() after each row if there can be very many. */
static inline struct buf *rendering_text(struct rendering *rendering)
{
	return &rendering->spool.tail;
}

void rendering_release(struct rendering *rendering);
int rendering_drain(struct rendering *rendering, struct error *err);

/* Appends about `wanted` bytes from `offset` on, which is within it. */
int rendering_read(const struct rendering *rendering, uint64_t offset, size_t wanted,
		   struct buf *out, struct error *err);
/* The content that the node's render() writes, for an open() that finds no quicker way. */
int node_render(const struct node *node, struct content **out, struct error *err);

/* Adds a directory entry for a value, under the name that escape_name() gives it. */
int rendering_list(struct rendering *rendering, enum node_kind kind, struct slice value,
		   struct error *err);

/* A child with a fixed name. */
struct entry {
	const char *name;
	const char *summary; /* for README */
	const struct node_type *type;
	bool unlisted;
	enum access access;
	bool passable; /* by any user, on the way to a directory that has an owner() */
	const void *row;
	/* Optional: sets up the child as lookup() would, or gives ENOENT where there is none. */
	int (*enter)(const struct node *dir, struct node *child, struct error *err);
};

/* The entry of a type, or of its base, with this name; or NULL. */
const struct entry *entry_named(const struct node_type *type, struct slice name);
/* 1 if the directory has the entry. */
int entry_exists(const struct entry *entry, const struct node *dir, struct error *err);
/* These give -ENOENT. */
int no_such_entry(struct slice name, struct error *err);
int no_dotted_entry(struct error *err);

struct node_type {
	enum node_kind kind;
	bool open_ranges;  /* lookup() is also asked for names like "..info" */
	bool is_bare_text; /* it shows nothing that readers made of its lines */

	/* A directory's children with fixed names, ended by an empty row. */
	const struct entry *entries;
	/* Optional: it also has this type's entries, apart from those that its own replace. */
	const struct node_type *base;
	/*
	 * Looks up a directory's other children: sets child->type, or fails with ENOENT or EINVAL.
	 * `name` is still escaped, but one that a listing had cut is whole again. It is never
	 * empty, and starts with a dot only under `open_ranges`.
	 */
	int (*lookup)(const struct node *dir, struct slice name, struct node *child,
		      struct error *err);
	/* What a typical one of those looks like, for README: `by-run/RUN/`. */
	const struct entry *example;

	/* For a directory of jobs, nodes or values whose lookup() is keys_lookup() (keys/key.h). */
	const struct chooser *chooser;

	/* Writes a file's bytes, a link's target, or the listing of what lookup() finds. */
	int (*render)(const struct node *node, struct rendering *rendering, struct error *err);
	/* Instead of render(), for a file that is too large to write out before it is read. */
	int (*open)(const struct node *node, struct content **out, struct error *err);

	/* For a directory that belongs to one user: gives the uid, or READER_ADMIN for no one. */
	int (*owner)(const struct node *dir, uint32_t *out, struct error *err);
	/* Optional: 1 if that user may read what has this access below it. Without it, they may. */
	int (*allows)(const struct node *dir, enum access access, struct error *err);
};

extern const struct node_type root_type;

/* How to read a content. */
struct content_type {
	/* Optional state for one cursor. */
	void *(*open)(const struct content *content);
	void (*close)(void *state);
	/*
	 * Appends bytes to `out` that include the one at `offset`, and about `wanted` after it.
	 * They may begin earlier, such as at the start of a line: *start says where.
	 */
	int (*fill)(const struct content *content, void *state, uint64_t offset, size_t wanted,
		    struct buf *out, uint64_t *start, struct error *err);
	/* About how much memory it holds. */
	size_t (*cost)(const struct content *content);
	/* If it grows: whether these earlier bytes are a prefix of it. */
	bool (*continues)(const struct content *content, struct mark earlier);
	/*
	 * Filling is slow and seeking is cheap, so two threads may share the work, each with its
	 * own state.
	 */
	bool parallel;
	/* Optional: frees what the state can make again, and keeps its place. */
	void (*rest)(const struct content *content, void *state);
};

/*
 * Appends the `wanted` bytes at `offset`, as far as the content goes, and perhaps some around them.
 * Returns how many it put before them.
 */
int content_fill(const struct content *content, void *state, uint64_t offset, size_t wanted,
		 struct buf *out, struct error *err);

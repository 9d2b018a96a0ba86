/*
 * Keys narrow a selection: in by-host/cn04/not-level/info, `host` and `level` are keys. Each key is
 * a file in this folder that defines a `struct key`, and a row of `keys` in key.c. For by-X or
 * not-X, keys_lookup() finds the row. The next name in the path is its value, which key.c splits at
 * commas and hands to the key's parse(). That gives a query (query/query.h) without reading any
 * line, and key.c joins it to the parent directory's. So a key knows nothing of not-X, of commas
 * or of the other keys. Its list() answers `ls by-X`.
 */
#pragma once

#include "fs/views/selection.h"

struct key {
	const char *name;    /* the X of by-X and not-X */
	const char *example; /* a value, for README */
	const char *summary;
	bool listed;        /* in the root */
	bool open_ranges;   /* a value may start with ".." */
	enum access access; /* of by-X and not-X, and of their values */
	bool passable;      /* by-X is, as in struct entry */
	/* Which commas of a value mean OR. */
	enum commas { COMMAS_SPLIT, COMMAS_OUTSIDE_BRACKETS, COMMAS_LITERAL } commas;
	/* It is named without by- or not-, and what parse() gives replaces the selection. */
	bool widens;

	/* Optional: gives ENOENT while the store lacks what the key needs. */
	int (*exists)(const struct node *dir, struct error *err);
	/* The lines for one value, which is not empty, has no comma for OR, and is still escaped.
	 */
	int (*parse)(const struct node *dir, struct slice value, struct query **out,
		     struct error *err);
	/* Optional: for by-X with one value, sets up a directory that is more than a selection. */
	int (*single)(const struct node *dir, struct slice value, struct node *child,
		      struct error *err);
	const struct node_type *single_type; /* that directory's, for README */
	/* Optional: lists the values within the directory's selection. */
	int (*list)(const struct node *dir, struct rendering *rendering, struct error *err);
	/* Optional: if the name is a symlink to a value, such as `today`, appends that value. */
	bool (*link)(struct slice name, struct buf *target);
};

/* Every key, then NULL. */
extern const struct key *const keys[];
extern const struct key token_key, source_key, job_key, user_key, state_key;
extern const struct key host_key, level_key, time_key, line_key, template_key;
extern const struct key prefix_key, substring_key, regex_key, piece_key, stem_key, context_key;

/* A node_type's lookup() for by-X and not-X. */
int keys_lookup(const struct node *dir, struct slice name, struct node *child, struct error *err);

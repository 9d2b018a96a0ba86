/*
 * Keys narrow a directory: in by-host/cn04/not-level/info, `host` and `level` are keys. Each key is
 * a `struct key` in this folder, and a row of `keys` in key.c. For by-X or not-X, keys_lookup()
 * finds the row. The next name in the path is its value, which key.c splits at commas. So a key
 * knows nothing of not-X, of commas or of the other keys.
 *
 * Among lines, the key's parse() makes a query (query/query.h) of each value without reading any
 * line, and key.c joins it to the parent directory's. Its list() answers `ls by-X`. Among jobs,
 * nodes and counter values, its choose() adds each value to a step of the directory's filter
 * (query/filter.h), and the directory's `struct chooser` answers the rest.
 */
#pragma once

#include "fs/views/selection.h"
#include "query/filter.h"

/* What a directory's keys choose. */
enum { CHOOSES_LINES = 1, CHOOSES_JOBS = 2, CHOOSES_NODES = 4, CHOOSES_VALUES = 8 };

/* What a directory of jobs, nodes or values gives its keys. */
struct chooser {
	unsigned kind;                /* one CHOOSES_ bit */
	const struct node_type *type; /* of the directory that a key and a value lead to */
	/* Lists the values that the directory's things have for the subject. */
	int (*list)(const struct node *dir, enum subject subject, struct rendering *rendering,
		    struct error *err);
	/* Optional: 1 if anything in the store has one of the step's texts. Else it is ENOENT. */
	int (*knows)(const struct node *dir, const struct filter *step, struct error *err);
	/* Optional: sets up more of the child, whose filter and type are set. */
	int (*enter)(const struct node *dir, struct node *child, struct error *err);
};

struct key {
	const char *name;    /* the X of by-X and not-X */
	const char *example; /* a value, for README */
	const char *summary;
	bool listed;        /* in the root */
	bool open_ranges;   /* a value may start with ".." */
	enum access access; /* of by-X and not-X, and of their values */
	/* CHOOSES_ bits: the kinds of directory in which by-X is `passable` (see struct entry). */
	unsigned passable;
	/* Which commas of a value mean OR. */
	enum commas { COMMAS_SPLIT, COMMAS_OUTSIDE_BRACKETS, COMMAS_LITERAL } commas;
	/* It is named without by- or not-, and what parse() gives replaces the selection. */
	bool widens;

	/* Optional: gives ENOENT while the store lacks what the key needs. */
	int (*exists)(const struct node *dir, struct error *err);
	/*
	 * For a key that chooses lines: makes the query for one value, which is escaped and not
	 * empty.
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

	unsigned chooses; /* CHOOSES_ bits, for what it chooses beside lines */
	enum subject subject;
	/* Optional: adds one unescaped value to the step. Without it, the value is one text. */
	int (*choose)(struct slice value, struct filter *step, struct error *err);
};

/* Every key, then NULL. */
extern const struct key *const keys[];
extern const struct key token_key, source_key, job_key, user_key, state_key;
extern const struct key host_key, level_key, time_key, line_key, template_key, field_key;
extern const struct key prefix_key, substring_key, regex_key, piece_key, stem_key, context_key;
extern const struct key node_key, account_key, partition_key, qos_key, cluster_key, name_key;
extern const struct key cause_key;
extern const struct key label_key;

/* Whether the directory has the key. */
bool key_applies(const struct key *key, const struct node_type *dir);

/* A node_type's lookup() for by-X and not-X. */
int keys_lookup(const struct node *dir, struct slice name, struct node *child, struct error *err);

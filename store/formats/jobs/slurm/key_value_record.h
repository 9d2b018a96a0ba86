/*
 * Slurm's NAME=VALUE records, which begin with `JobId=` at the start of a line. Users' texts stand
 * in them unescaped, so one may span lines, and those may look like records too.
 */
#pragma once

#include "formats/jobs/slurm/values.h"

enum block_verdict { BLOCK_READ, BLOCK_DAMAGED, BLOCK_AMBIGUOUS };

/* The lines of one record. */
struct key_value_record {
	struct slice text;
	/* It holds other records, and all of them inside its job's name. */
	bool nested_in_name;
	bool modern; /* what the syntax's is_modern() said of the file */
	struct sink *sink;
	struct slurm_record record;
};

struct block_syntax {
	enum claim_rank rank;
	/* Indented lines after the one that ends a record still belong to it, up to a blank one. */
	bool runs_on;
	bool (*is_modern)(struct slice head);
	bool (*starts)(struct slice line);
	/* Whether the text stops inside the job's name. */
	bool (*stops_in_name)(struct slice text);
	/* How many ends of records the text holds. `*last` gets the place of the last. */
	int (*count_ends)(struct slice text, bool modern, const char **last);
	enum block_verdict (*read)(struct key_value_record *block);
};

/* For a reader's open() and read(). free() closes it. */
void *blocks_open(const struct block_syntax *syntax, struct slice head,
		  const struct file_info *file);
size_t blocks_read(void *state, const struct window *window, struct sink *sink);

/* Sets a field of the block's record, or warns that the value does not fit. */
void block_set(struct key_value_record *block, const char *name, struct slice value);

/* Steps `in` to the next NAME= that follows white space. Otherwise leaves it alone. */
bool pair_seek(struct slice *in, const char *name);
/* Takes white space, NAME= and a word, which may be empty. Otherwise leaves `in` alone. */
bool pair_take(struct slice *in, const char *name, struct slice *value);
/* Takes UserId=NAME(NUMBER) or the like, where the name may hold spaces. */
bool pair_take_owner(struct slice *in, const char *name, struct slice *value);

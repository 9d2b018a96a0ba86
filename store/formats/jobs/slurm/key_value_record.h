/*
 * Slurm's NAME=VALUE records, which begin with `JobId=` at the start of a line. Users' texts stand
 * in them unescaped, so one may span lines, and those may look like records too.
 */
#pragma once

#include "formats/jobs/slurm/values.h"

enum key_value_verdict { RECORD_READ, RECORD_DAMAGED, RECORD_AMBIGUOUS };

/* The lines of one record. */
struct key_value_record {
	struct slice text;
	/* It holds other records, and all of them inside its job's name. */
	bool nested_in_name;
	bool modern; /* what the syntax's is_modern() said of the file */
	struct sink *sink;
	struct slurm_record record;
};

struct key_value_syntax {
	enum claim_rank rank;
	/* Indented lines after the one that ends a record still belong to it, up to a blank one. */
	bool runs_on;
	bool (*is_modern)(struct slice head);
	bool (*starts)(struct slice line);
	/* Whether the text stops inside the job's name. */
	bool (*stops_in_name)(struct slice text);
	/* How many ends of records the text holds. `*last` gets the place of the last. */
	int (*count_ends)(struct slice text, bool modern, const char **last);
	enum key_value_verdict (*read)(struct key_value_record *kv);
};

/* For a reader's open() and read(). free() closes it. */
void *key_value_open(const struct key_value_syntax *syntax, struct slice head,
		     const struct file_info *file);
size_t key_value_read(void *state, const struct window *window, struct sink *sink);

/* Sets a field of the record, or warns that the value does not fit. */
void key_value_set(struct key_value_record *kv, const char *name, struct slice value);

/* Steps `in` to the next NAME= that follows white space. Otherwise leaves it alone. */
bool pair_seek(struct slice *in, const char *name);
/* Takes white space, NAME= and a word, which may be empty. Otherwise leaves `in` alone. */
bool pair_take(struct slice *in, const char *name, struct slice *value);
/* Takes UserId=NAME(NUMBER) or the like, where the name may hold spaces. */
bool pair_take_owner(struct slice *in, const char *name, struct slice *value);

/* What every line can be grouped by beside its fields, such as its host, as a column of texts. */
#pragma once

#include "fields/column.h"
#include "query/lineset.h"

struct builtin_key {
	const char *name;
	bool is_time;   /* so its values are best shown in their own order */
	bool has_lists; /* a value may be a list of hosts, which stands for each of them */
	/* A number that lines share if they have the same value. */
	int (*number)(struct scan *scan, uint32_t line, uint32_t *out, struct error *err);
	/* Appends the value for that number, or nothing if the line has none. */
	int (*spell)(const struct snapshot *snapshot, uint32_t number, struct buf *out,
		     struct error *err);
};

/* Each, then an empty row. */
extern const struct builtin_key builtin_keys[];

/* Or NULL. */
const struct builtin_key *builtin_key_named(struct slice name);

/* For some lines of the scan's segment. Held for the caller. */
int builtin_key_column(const struct builtin_key *key, struct scan *scan,
		       const struct lineset *lines, const struct field_column **out,
		       struct error *err);

/* Looks up the stored files that an input may be, or may have replaced. It compares no text. */
#pragma once

#include "ingest/source/likeness.h"

struct file_candidate {
	uint32_t source, index;
	struct source_file record;
	struct weighing weighing;
	bool is_near; /* it has the input's identity, or its KEY_PLACE */
};

struct file_candidates {
	VEC(struct file_candidate) list;
};

void file_candidates_release(struct file_candidates *c);
/*
 * Finds the stored files that start with the input's first line, and that nothing else tells apart
 * from it.
 */
int file_candidates_find(struct session *s, const struct incoming *a, struct file_candidates *out);

/* Each gives 1 and sets `out`, or 0 if there is no such file. */
/* The file that is this very input, with no change since it was read. */
int find_unchanged(struct session *s, const struct incoming *a, struct stored_file *out);
/* The last file with lines that was seen under the input's name, and not elsewhere since. */
int find_predecessor(struct session *s, const struct incoming *a, struct stored_file *out);

/* Adds a source's id, unless `ids` has it already or the snapshot lacks that source. */
void add_source_once(const struct session *s, uint32_t id, struct id_list *ids);
/* Adds the latest few sources that are listed under a key, unless `ids` has them. */
int find_sources(struct session *s, uint64_t key, struct id_list *ids);

/*
 * Equal text does not make two files one: two jobs may print the same. This weighs what else is
 * known of an input and a stored file, to say whether equal text would mean that here.
 */
#pragma once

#include "db/catalog/origin.h"
#include "ingest/session.h"

/* The job, host, cluster and labels of counters that a file is given, as hashes; 0 for none. */
struct file_labels {
	uint64_t job, host, cluster, counters;
};

struct file_labels labels_of(const struct origin *origin);

/* A stored file. */
struct stored_file {
	struct source source;
	uint32_t index;
	struct source_file record;
	struct origin origin;
	struct file_keys listed_keys;
};

void stored_file_release(struct stored_file *file);
#define AUTO_STORED_FILE AUTO(stored_file_release) struct stored_file
/* Fills in the record and the origin, from the source and the index. */
int stored_file_load(struct session *s, struct stored_file *file);

/* Whether the file is still where it was seen last. */
bool stored_file_is_in_place(const struct stored_file *file);

/* An input, with the origin that it would get as a new file. */
struct incoming {
	struct input *in;
	struct buf head;
	struct origin origin;
	struct file_labels labels;
	uint32_t source; /* that has its identity, or NO_SOURCE */
	struct error *problem;
	struct buf *cursor; /* gets the place at which a binary journal is resumed */
};

/* From the weakest to the strongest. */
enum likeness {
	UNRELATED,
	LIKE_A_COPY, /* the stored file is still where it was */
	LIKE_A_MOVE, /* it is not */
	LIKE_A_MOVE_WITH_MTIME,
	SAME_INODE,
};

struct weighing {
	enum likeness likeness;
	bool is_in_place;   /* the stored file is still where it was, and the input is another */
	bool rests_on_name; /* nothing but its name speaks for it */
	bool may_be_cut;    /* the input may be only the file's start */
	bool needs_growth;  /* it counts only if the input goes on past the file's end */
};

struct weighing weigh(const struct session *s, const struct incoming *a,
		      const struct stored_file *file);

/*
 * Whether a stored file's lines may stand for lines of the input. They may not if the two have
 * different owners, jobs or hosts.
 */
bool may_share_lines(const struct incoming *a, const struct origin *stored);
bool has_same_owner(const struct origin *a, const struct origin *b);
/* Whether most of the file's lines have a time of their own. */
bool is_timed(const struct source_file *record);
bool holds_log(const struct source_file *record);
uint64_t first_line_hash(struct slice head);
/* Pending keys, for a stored file that has been found in a new place or was written over. */
uint64_t move_key(uint32_t source, uint32_t index);
uint64_t overwrite_key(uint32_t source, uint32_t index);

/* Compares the text of two stored files, and hides what the one repeats of the other. */
#pragma once

#include "union/join.h"

/* A source as one member has it. */
struct held_source {
	const struct member *member;
	uint32_t id; /* in the union */
	/* Its lines in all members. Of two copies of a file, that of the larger source stays. */
	uint64_t size;
	struct source own;
	struct file_place {
		uint64_t first_line, last_line; /* by the union's numbers */
		uint64_t live_lines;
	} * places; /* of its files; NULL until they are needed */
	bool has_lost;
};

struct held_file {
	struct held_source *source;
	uint32_t index;
	struct source_file record;
	bool has_job_records;
	bool is_hidden; /* all of it */
};

static inline bool source_prevails(const struct held_source *a, const struct held_source *b)
{
	return a->size != b->size ? a->size > b->size : a->id > b->id;
}

/* Set both scans' `snapshot`; the rest starts as zero. */
struct file_comparer {
	struct scan scans[2];
	struct buf texts[2];
	struct hidden_lines hidden;
};

void file_comparer_release(struct file_comparer *c);

/* Both fail if the files have lines in common, and it cannot be told which. */
/* For two files with the same first line. */
int compare_from_start(struct file_comparer *c, struct held_file *a, struct held_file *b,
		       struct error *err);
/* For a file whose first time lies within those of an earlier one. */
int compare_from_first_time(struct file_comparer *c, struct held_file *earlier,
			    struct held_file *later, struct error *err);

/* Gives the host of the file's first line with a time of its own, or 0. */
int file_first_host(struct file_comparer *c, struct held_file *file, uint32_t *host,
		    struct error *err);

/* Each rank's first error in the last failure, and the node that it ran on. */
#pragma once

#include "base/intern.h"
#include "jobs/why/failure.h"

struct rank_entry {
	struct printed_place place; /* of its error, if it has one */
	uint64_t lines_before;      /* of ordinary output in its file */
	uint32_t host;              /* 1 + its number in `nodes`, or 0 */
	uint8_t role, cause;
	bool is_settled; /* its file has ended */
};

/* Set `attempt`; the rest starts as zero. */
struct rank_table {
	const struct job_facts *attempt;
	VEC(struct rank_entry) ranks; /* by rank, up to the highest that was seen */
	struct interner nodes;        /* the short names of the attempt's, once they are needed */
	uint32_t reported_host;       /* torchrun gives a host, and on the next line its rank */
	bool has_news;                /* from the current file */
	/* The program numbers its ranks itself, so they need not be Slurm's tasks. */
	bool has_own_ranks;
};

void ranks_release(struct rank_table *table);

/* `line` is the finding's, or NULL if that has passed. */
void ranks_note(struct rank_table *table, const struct output_finding *finding,
		const struct printed_line *line, struct work_done now);
void ranks_note_work(struct rank_table *table, const struct printed_line *line);
/* Drops the file's errors that came more than `slack` lines before its failure. */
void ranks_end_file(struct rank_table *table, const struct failure *failure, uint64_t slack);

/* The rank that a line is from or about, or NO_RANK. */
int32_t rank_in_line(const struct printed_line *line);
/*
 * The node that a line says it is from or about. Only one of the job's own counts. This and the
 * next give a text that lasts as long as the table does not change, or an empty one.
 */
struct slice ranks_host_in_line(struct rank_table *table, const struct printed_line *line);
/*
 * The node of a rank: the one that some line gives, or else the one that it falls on if the ranks
 * are laid out in equal blocks.
 */
struct slice ranks_host_of(struct rank_table *table, int32_t rank);

/* How many ranks there were, going by the highest and by the job's tasks and GPUs. */
uint32_t ranks_count(const struct rank_table *table);

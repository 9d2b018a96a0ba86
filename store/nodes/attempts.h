/* The attempts that ran on each node within a survey's times, from the table of jobs. */
#pragma once

#include "nodes/survey.h"

enum attempt_outcome {
	OUTCOME_OTHER, /* it runs, or was cancelled or preempted */
	OUTCOME_SUCCEEDED,
	OUTCOME_FAILED,
	OUTCOME_NODE_LOST, /* it failed, or was requeued, as a node went down */
};

/* Times are in seconds. Texts are numbers that tell them apart. */
struct node_attempt {
	uint32_t job;
	uint32_t list; /* of nodes */
	uint32_t submit, end;
	uint32_t user, partition;
	uint32_t name;  /* without its digits */
	uint32_t array; /* its id, from 1 in `arrays`; or 0 */
	uint8_t outcome;
};

struct node_list {
	uint32_t first_member, count;
	uint32_t first_attempt, attempts; /* in `by_list` */
};

struct list_numbers {
	uint32_t *at;
	size_t len, cap;
};

/* Zero is empty. */
struct node_attempts {
	VEC(struct node_attempt) all; /* by job, which is mostly the order of submission */
	VEC(struct node_list) lists;
	VEC(uint32_t) members;             /* of the lists, by the survey's numbers */
	VEC(struct list_numbers) lists_of; /* for each node, as far as any has one */
	uint32_t *by_list;                 /* the attempts' places in `all`, list after list */
	VEC(uint64_t) arrays;
	int64_t heard; /* the latest time of any stored job; or TIME_NONE */
};

void node_attempts_release(struct node_attempts *attempts);
/* Also adds the nodes of all stored jobs to the survey, and widens its period. */
int node_attempts_gather(struct node_attempts *attempts, struct node_survey *survey,
			 const struct snapshot *snapshot, struct error *err);
/* Fills in the jobs of the survey's nodes and outages. */
int node_attempts_count(const struct node_attempts *attempts, struct node_survey *survey,
			struct error *err);

/* Replaces `out` by the places in `all` of the attempts on one node. */
void node_attempts_on(const struct node_attempts *attempts, uint32_t node,
		      struct list_numbers *out);

/*
 * store/nodes works out how each node has fared. A survey answers for the nodes and times that a
 * filter chooses, from three things:
 *
 * - Its outages come from what Slurm reports (history.h).
 * - Its faults come from the lines of kernels and drivers (faults.h).
 * - Its jobs come from the table of jobs (attempts.h), and suspect.h tests whether they fail there
 *   more often than on other nodes.
 *
 * A survey is shared, immutable and true of one snapshot. A number that nothing stored can tell is
 * NODE_UNKNOWN.
 */
#pragma once

#include "base/arena.h"
#include "jobs/why/node_fault.h"
#include "nodes/history.h"
#include "query/filter.h"

#define NODE_UNKNOWN INT64_MIN

enum service_state { SERVICE_UNKNOWN, SERVICE_UP, SERVICE_DRAIN, SERVICE_DOWN };

/* UP, DRAIN or DOWN; empty if it is unknown. */
const char *service_state_name(enum service_state state);

/* For pictures, the survey's period is cut into this many equal slots. */
enum { TIME_SLOTS = 256 };

struct slot_set {
	uint64_t words[TIME_SLOTS / 64];
};

static inline bool slot_set_has(const struct slot_set *set, size_t slot)
{
	return set->words[slot / 64] >> slot % 64 & 1;
}

struct surveyed_outage {
	const struct outage *outage;
	int64_t until;          /* its end or, while it lasts, when the nodes were last heard of */
	int64_t chosen_seconds; /* of it, within the survey's times */
	int64_t jobs_killed;
};

/* The faults of one kind and code on one node. */
struct fault_row {
	struct slice node; /* empty for lines without a host */
	struct node_fault fault;
	uint64_t events;
	int64_t first, last; /* TIME_NONE if no line has a time */
	uint64_t line;       /* the store's number for the first */
};

struct surveyed_node {
	struct slice name;
	bool is_chosen;
	bool is_scheduled; /* Slurm's reports or a job name it, and not only a fault */

	/* At the end of the chosen times. */
	enum service_state state;
	int64_t since;
	struct slice reason;

	size_t first_outage, outage_count; /* in the survey's */
	bool has_outages;                  /* it is known how many there were */
	int64_t down_seconds;
	double availability; /* or NAN */

	int64_t jobs, failed, jobs_killed;
	struct slice suspect; /* the evidence, or empty */

	uint64_t faults;
	uint64_t grave_faults;               /* those that call for a repair */
	const struct fault_row *worst_fault; /* or NULL */
	struct slot_set fault_slots, failure_slots;
};

struct node_survey {
	struct shared shared;
	const struct node_history *history;
	struct intervals times;  /* that the filter chooses */
	struct interval period;  /* the part of them in which something is known; or TIME_NONE */
	struct interval watched; /* in which any outage would be known; or TIME_NONE */

	VEC(struct surveyed_node) nodes;     /* in order of name */
	VEC(struct surveyed_outage) outages; /* by node and then by time */
	VEC(struct fault_row) faults;        /* by node, kind and code */
	bool has_jobs;                       /* some stored job has run on a node */

	struct interner names; /* while it is made, `nodes` has all of these, in this order */
	struct arena texts;
};

/*
 * Goes by the filter's steps about hosts and times. Held for the caller. `cache_name` must tell the
 * filter from all others.
 */
int node_survey_of(const struct snapshot *snapshot, const struct filter *filter,
		   const char *cache_name, struct node_survey **out, struct error *err);

/* In whole seconds, as the accounting counts. */
static inline int64_t outage_seconds(const struct surveyed_outage *o)
{
	return o->until / MICROS - o->outage->start / MICROS;
}

/* For the parts of the survey: the number of the node, which is added if it is new. */
uint32_t survey_node(struct node_survey *survey, struct slice name);
/* Widens the period to include the part of this interval that is within the chosen times. */
void survey_include(struct node_survey *survey, struct interval interval);
/* Marks the slot of a time, once the period is settled. */
void survey_mark(const struct node_survey *survey, struct slot_set *set, int64_t time);

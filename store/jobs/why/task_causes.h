/* The parts of an array or heterogeneous job, counted by cause and by node. */
#pragma once

#include "base/intern.h"
#include "jobs/why/cause.h"

struct cause_group {
	enum cause cause;
	uint64_t count;
	const struct job *first; /* held */
};

struct task_causes {
	struct cause_group groups[CAUSE_COUNT]; /* those that went wrong, the largest first */
	size_t causes;                          /* how many of them there are */
	const struct job *first_requeued;       /* held, or NULL */
	uint64_t requeued;
	struct interner nodes;
	VEC(struct node_tally { uint64_t tasks, failed; }) tallies; /* for each of `nodes` */
};

void task_causes_release(struct task_causes *all);
/* `out` starts as zero. */
int task_causes_find(const struct snapshot *snapshot, const struct job *whole,
		     struct task_causes *out, struct error *err);

/* The node that a task with this cause counts for; empty if it says nothing of any. */
struct slice task_node(const struct job *task, struct job_cause found);

struct shared_node {
	struct slice name;
	uint64_t tasks, failed, tasks_elsewhere, failed_elsewhere;
};

/* Whether most of the failures were on one node, and tasks failed there far more often. */
bool task_causes_share_node(const struct task_causes *all, struct shared_node *out);

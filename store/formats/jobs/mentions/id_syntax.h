/* The ways in which Slurm's messages, and the kernel's, write a job's id. */
#pragma once

#include "facts/job/job_id.h"

struct written_id {
	struct job_id id;   /* never a range; its number is 0 if only the SLUID is given */
	int64_t sluid;      /* or 0 */
	uint64_t raw_id;    /* if the id has a part and this is given too; or 0 */
	struct slice tasks; /* if it names a range of an array's tasks: `1-3,7` */
	bool of_step;       /* it names a step or cgroup of the job */
	struct slice text;  /* in the message, with its keyword: `JobId=7_2(10)` */
};

/* What a message names beyond this many is left out. */
enum { MOST_WRITTEN_IDS = 64 };

struct written_ids {
	size_t count;
	struct written_id at[MOST_WRITTEN_IDS];
};

/* Adds the jobs that a message of Slurm's names, outside the users' text that it quotes. */
void written_ids_find(struct slice message, struct written_ids *found);
/* Adds those that the paths of Slurm's cgroups name. */
void written_ids_find_cgroups(struct slice message, struct written_ids *found);
/* Adds the job or step whose keyword starts `text`, if there is one. */
void written_ids_take(struct slice text, struct written_ids *found);

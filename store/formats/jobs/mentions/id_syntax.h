/* The ways in which Slurm's messages, and the kernel's, write a job's id. */
#pragma once

#include "facts/job/job_id.h"

struct spelling {
	struct job_id id;   /* never a range */
	uint64_t raw_id;    /* if the id has a part and this is given too; or 0 */
	struct slice tasks; /* if it names a range of an array's tasks: `1-3,7` */
	bool of_step;       /* it names a step or cgroup of the job */
	struct slice text;  /* in the message, with its keyword: `JobId=7_2(10)` */
};

/* What a message names beyond this many is left out. */
enum { MOST_SPELLINGS = 64 };

struct spellings {
	size_t count;
	struct spelling at[MOST_SPELLINGS];
};

/* Adds the jobs that a message of Slurm's names, outside the users' text that it quotes. */
void spellings_find(struct slice message, struct spellings *found);
/* Adds those that the paths of Slurm's cgroups name. */
void spellings_find_cgroups(struct slice message, struct spellings *found);
/* Adds the job or step whose keyword starts `text`, if there is one. */
void spellings_take(struct slice text, struct spellings *found);

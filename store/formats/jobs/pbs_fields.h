/* The NAME=VALUE pairs of a PBS accounting record, and the job that they describe. */
#pragma once

#include "formats/jobs/emit.h"

/* In the order in which servers write them. */
enum pbs_field {
	PBS_USER,
	PBS_ACCOUNT,
	PBS_NAME,
	PBS_QUEUE,
	PBS_CREATED,
	PBS_QUEUED,
	PBS_ELIGIBLE,
	PBS_START,
	PBS_OWNER, /* only Torque has it */
	PBS_HOSTS,
	PBS_GPU_LIST, /* only Torque has it */
	PBS_REQUESTOR,
	PBS_MEMORY,
	PBS_CPUS,
	PBS_GPUS,
	PBS_TIME_LIMIT,
	PBS_SLOTS,
	PBS_END,
	PBS_EXIT,
	PBS_USED_CPU,
	PBS_USED_MEMORY,
	PBS_USED_TIME,
	PBS_FIELDS
};

struct pbs_fields {
	struct slice at[PBS_FIELDS];
	const char *repeated; /* the name of a field that has two values, or NULL */
};

void pbs_fields_read(struct slice message, struct pbs_fields *fields);
/* Fills in every fact but the outcome. `nodes` holds the text of the host list. */
void pbs_fields_describe(const struct pbs_fields *fields, struct job_facts *facts,
			 struct buf *nodes);
/* Sets the outcome from Exit_status. `deleted` says that someone had asked for the job's end. */
void pbs_fields_judge(const struct pbs_fields *fields, bool deleted, struct job_facts *facts);

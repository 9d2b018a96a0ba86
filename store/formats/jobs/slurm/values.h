/*
 * store/formats/jobs/slurm turns the fields of a Slurm record into a claim, whichever command wrote
 * it. jobcomp.c and scontrol.c find the NAME=VALUE pairs of their records (key_value_record.h), and
 * ../sacct finds the cells of its rows. Each then looks up a field by its name (fields.c) and sets
 * it here, which reads the value by the field's type. finish.c settles what depends on several
 * fields.
 *
 *     struct slurm_record record;
 *     slurm_record_begin(&record, RANK_JOBCOMP);
 *     slurm_record_set(&record, slurm_field_named(key), value);      for each field
 *     if (slurm_record_finish(&record))
 *             claim_emit_rows(sink, file, window, first, last, &record.claim);
 */
#pragma once

#include "formats/jobs/emit.h"

enum slurm_type {
	SLURM_TEXT, /* a user's own: it may hold delimiters and newlines */
	SLURM_NAME, /* the same, and `None` is a name too */
	SLURM_WORD, /* set by the site or by Slurm; anything but a newline fits */
	SLURM_USER,
	SLURM_CLUSTER,
	SLURM_ID,
	SLURM_RAW_ID,
	SLURM_PARENT, /* ArrayJobId, HetJobId */
	SLURM_PART,   /* ArrayTaskId, HetJobOffset */
	SLURM_STATE,
	SLURM_EXIT,
	SLURM_TIME,
	SLURM_DURATION,
	SLURM_COUNT,
	SLURM_BYTES,
	SLURM_MEMORY,
	SLURM_TRES,     /* what is allocated or, if the field is weak, asked for */
	SLURM_USAGE,    /* what a step used of those */
	SLURM_CPU_PART, /* UserCPU, SystemCPU */
	SLURM_SLUID,
	SLURM_GRES, /* GPUs for each node or task, or with the slot JOB_GPUS in all */
	SLURM_NODES,
	SLURM_AMOUNT, /* of any unit; it is only checked */
};

enum { SLURM_UNUSED = -1 };

struct slurm_field {
	const char *name;
	enum slurm_type type;
	int slot;  /* a job_text, job_number or part_kind, as the type has it; or SLURM_UNUSED */
	bool weak; /* it yields to another field for the same slot */
	bool optional; /* a value that is bad or ambiguous is left out, and the record stands */
};

/* Ignores letter case. Returns NULL for a name that we do not know. */
const struct slurm_field *slurm_field_named(struct slice name);

static inline bool slurm_is_free_text(const struct slurm_field *field)
{
	return field->type <= SLURM_NAME;
}

/* Empty, or one of Slurm's words for no value. */
bool slurm_is_missing(struct slice value);

/* Its texts point into the values that it was given. Do not copy one that is finished. */
struct slurm_record {
	struct claim claim;
	struct job_facts facts;
	unsigned date_orders; /* for dates such as 05/06/2024, as in struct date_doubt */
	unsigned likeliest_order;

	/* What waits for slurm_record_finish(). */
	bool has_id, is_local[JOB_NUMBERS];
	uint64_t parent;
	enum part_kind parent_kind;
	struct slice part;
	int64_t cpu_parts[2];
	int64_t memory_each, gpus_each;
	enum job_number memory_per, gpus_per;
};

void slurm_record_begin(struct slurm_record *record, enum claim_rank rank);

enum slurm_verdict {
	SLURM_OK,   /* it is set, or it is a missing value */
	SLURM_LOST, /* right for the field but of no use: a time with no year, too many hosts */
	SLURM_BAD,  /* no value of this field */
};

/* Changes the record only if the verdict is SLURM_OK. A NULL field takes anything. */
enum slurm_verdict slurm_record_set(struct slurm_record *record, const struct slurm_field *field,
				    struct slice value);
/* Says on the sink's line why a value was left out. Does nothing for SLURM_OK. */
void slurm_warn(struct sink *sink, const struct slurm_field *field, struct slice value,
		enum slurm_verdict verdict);
/* Works out the id, the times and the memory, and readies `claim`. False if there is no id. */
bool slurm_record_finish(struct slurm_record *record);

/*
 * The index that leads from a job, or from a host and a time, to blocks of values (value.h).
 *
 * FACT_JOB_VALUES:  the key is a job's key; then 1 if the file is that job's own, or else 0.
 * FACT_HOST_VALUES: the key is an hour and a host's name. It covers samples that name no job.
 * Both hold the source, the first and last line among its blocks' keys, and then the samples'
 * times to the end, each less the one before, so that a job can tell whether one of them is its.
 */
#pragma once

#include "base/intern.h"
#include "base/line.h"
#include "facts/counter/value.h"
#include "facts/job/job_id.h"

/* The blocks of a source whose keys have these lines, or one between. */
struct block_range {
	uint32_t source;
	uint64_t first, last;
};

struct block_range get_block_range(struct wire *w);
/* The next time of a fact. `time` starts as 0. */
bool get_lead_time(struct wire *w, int64_t *time);

enum { HOUR_BYTES = 4 };

uint32_t lead_hour(int64_t time);
/* False if it names no job, for which collectors also write 0. */
bool sample_names_job(const struct sample *sample);
/* False if that is no scheduler's id. A step or a server may follow one. */
bool sample_job_key(const struct sample *sample, struct job_key *key);

struct lead_times {
	struct buf bytes;
	int64_t last;
};

/* Gathers the facts of one window. Zero is empty. */
struct lead_writer {
	struct interner keys; /* each after its table */
	VEC(struct lead_times) times;
	struct buf key;
	uint32_t latest; /* of the keys */
};

void lead_writer_release(struct lead_writer *w);
void lead_writer_add(struct lead_writer *w, const struct sample *sample, bool own_file);

typedef void fact_emitter(void *context, enum fact_table table, struct slice key,
			  struct slice value);

/* Emits them, or drops them if `emit` is NULL, and starts anew. */
void lead_writer_flush(struct lead_writer *w, struct block_range range, fact_emitter *emit,
		       void *context);

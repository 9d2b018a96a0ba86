/*
 * The joins from lines to jobs, and between jobs. All run in bounded memory and can be cancelled.
 * Jobs come in no particular order, and some more than once.
 */
#pragma once

#include "jobs/job.h"
#include "query/selection.h"

/* A job and some lines that it was joined with. */
struct job_match {
	const struct job *job;
	uint64_t lines;
	/*
	 * Lines may be joined in rounds, which come in order. A job's lines add up over rounds,
	 * while a second match within one round only repeats the first.
	 */
	uint32_t round;
};

typedef int match_visitor(const struct job_match *match, void *context, struct error *err);

enum { JOB_PLACE_BYTES = JOB_KEY_BYTES + 4 };

/* Sets `out` to bytes that tell listed jobs apart, and sort as by-job lists them. */
void job_place(struct buf *out, const struct job *job);

/* The jobs that these lines of a segment name. */
int jobs_in_lines(const struct snapshot *snapshot, const struct segment *segment,
		  const struct lineset *set, job_visitor *visit, void *context, struct error *err);

/* The jobs that a selection's lines name, with those lines. */
int jobs_named(const struct selection *selection, match_visitor *visit, void *context,
	       struct error *err);

/* The jobs that were on a line's host at its time, give or take `slack` microseconds. */
int jobs_running(const struct selection *selection, int64_t slack, match_visitor *visit,
		 void *context, struct error *err);

/* The other jobs that shared a node with this one while it ran, with the lines that name them. */
int jobs_beside(const struct snapshot *snapshot, const struct job *job, match_visitor *visit,
		void *context, struct error *err);

/* Matches a job with the lines that name it: all of them, or those that the probe selects. */
int job_match_lines(const struct job *job, struct selection_probe *probe, struct job_match *out,
		    struct error *err);

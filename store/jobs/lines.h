/* The lines that have to do with a job. */
#pragma once

#include "jobs/job.h"
#include "query/host_query.h"

struct line_ranges {
	struct line_range *at;
	size_t len, cap;
};

/* Adds the lines of its claims of one kind, or of all for CLAIM_KINDS. They may overlap. */
void job_add_ranges(const struct job *job, enum claim_kind kind, struct line_ranges *out);

/* The lines that name the job: log lines, its records and its own files. */
struct query *job_lines(const struct job *job);
/* The lines of its claims of one kind. A group knows only CLAIM_OUTPUT and CLAIM_COUNTERS. */
struct query *job_lines_of_kind(const struct job *job, enum claim_kind kind);
/* 1 if what it printed is stored, even if that is nothing. */
int job_has_output(const struct snapshot *snapshot, const struct job *job, struct error *err);
bool job_has_claim(const struct job *job, enum claim_kind kind);

/* Every line from its nodes while it ran there, give or take `slack` microseconds. */
int job_lines_on_nodes(const struct snapshot *snapshot, const struct job *job, int64_t slack,
		       struct query **out, struct error *err);

/* What `why` and a job's `summary` share. */
#pragma once

#include "fs/views/jobs/job.h"
#include "jobs/why/verdict.h"

enum { WHY_WIDTH = 100 };

extern const struct node_type job_why_file, job_summary_file, job_ranks_file;

/* `SOURCE:LINE  text` on one row, or else the text on at most `rows` below its origin. */
void why_quote(struct buf *out, const struct clue *clue, size_t indent, size_t rows);

/* For a job with parts: "4 tasks: 3 COMPLETED, 1 FAILED". */
void why_count_parts(struct buf *out, const struct job *job);

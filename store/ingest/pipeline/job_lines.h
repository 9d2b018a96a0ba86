/*
 * Ties lines to jobs: all lines of a file that is or may be a job's own, and those lines of a log
 * that name a job.
 */
#pragma once

#include "ingest/pipeline/batch.h"

/* Call this for a part that has lines, once their times are settled. */
void attribute_lines(struct batch *batch, struct file_part *part);

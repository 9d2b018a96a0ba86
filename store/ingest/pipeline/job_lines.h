/* Ties lines to jobs: all of a file that is or may be a job's own, or those of a log that name one.
 */
#pragma once

#include "ingest/pipeline/batch.h"

/* The part has lines, and they have their times. */
void attribute_lines(struct batch *batch, struct file_part *part);

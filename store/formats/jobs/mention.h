/* FACT_MENTION: a line names a job. The key is the job's raw id, and there is no value. */
#pragma once

#include "base/buf.h"
#include "formats/reader.h"

void mention_key(struct buf *key, uint64_t job);
uint64_t mention_job(struct slice key);

/* Notes each job that a message of Slurm's controller names. */
void mentions_find(struct slice message, struct sink *sink);

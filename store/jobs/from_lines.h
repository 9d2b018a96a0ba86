/* From a few lines to the jobs that they name. job_table/joins.h does that for any number. */
#pragma once

#include "db/segment/stored_facts.h"
#include "jobs/job.h"
#include "query/selection.h"

/*
 * Visits the jobs that a selection's lines name, in no particular order and some more than once. It
 * notes no job as an input of the mtime.
 */
int jobs_in_lines(const struct selection *selection, job_visitor *visit, void *context,
		  struct error *err);

typedef int key_visitor(const struct job_key *key, void *context, struct error *err);

/*
 * Visits the keys of the jobs that a claim, or a fact of FACT_JOB_VALUES, may bear on. A key may
 * come more than once.
 */
int fact_each_job(const struct snapshot *snapshot, enum fact_table table, const struct fact *fact,
		  key_visitor *visit, void *context, struct error *err);

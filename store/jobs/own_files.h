/*
 * Finds a job's files among those whose names are no scheduler's default. Ingest has stored guesses
 * about them (facts/job/output_path.h), and a guess becomes one of the job's claims if
 *
 * - the file has the name that the job's StdOut or StdErr gives, and that name has the job's id;
 * - its name spells the job's name and id, as train-4104.log does; or
 * - it lies at the path that a record gives, perhaps under another mount point, and was last
 *   written after this job began and before the next one that names the path.
 *
 * Users choose those names and paths. So on a shared mount, such a file stays in the job only if it
 * is the owner's or everyone could read it (withhold.h), even if it is the site's. Private to
 * jobs/.
 */
#pragma once

#include "jobs/load.h"

/* Whether the file's name has the job's id, as a number too large to be a mere count. */
bool name_singles_out(const struct job *job, struct slice path);
/* False if the file is of another cluster, or from well before the job. */
bool file_may_be_of(const struct job *job, const struct claim *file);

/* Adds their files to the jobs that are listed under the walk's key. */
int own_files_find(struct claim_walk *walk, struct jobs *jobs, struct error *err);

/*
 * Keeps the records and scheduler lines in ordinary users' files from overruling the site's own.
 * Private to jobs/.
 *
 * Where the site has a record with a job's number, they are hearsay: lines that name the job and
 * tell nothing. Where it has only a log's events, a user's record may add details such as the job's
 * name, but no attempt and no other job. Where it has neither, they count in full.
 */
#pragma once

#include "jobs/load.h"

/* Sets the weight of the claims that the walk has just read. */
int weigh_claims(struct claim_walk *walk, struct error *err);

/* Makes walk->site_record that of the walk's job number. */
int find_site_record(struct claim_walk *walk, struct error *err);

/* Whether nothing but hearsay says that there is such a job. */
bool job_is_hearsay(const struct job *job);

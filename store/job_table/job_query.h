/* The lines that name some kind of job. */
#pragma once

#include "query/filter.h"

/* Those of the jobs that have this value for the subject. */
struct query *query_jobs_with(enum subject subject, struct slice value);

/* Which jobs may be different since a table was made. Private to job_table/. */
#pragma once

#include "job_table/table.h"

/* In order and apart. All tasks of an array have its number, and so are worked out together. */
struct job_number_ranges {
	struct job_numbers *at;
	size_t len, cap;
};

/*
 * 1 and the numbers of the jobs that the snapshot's changes after `since` touch, or 0 if they are
 * too many to be worth finding. `table` is true of some state between the two.
 */
int jobs_touched(const struct snapshot *snapshot, const struct job_table *table,
		 const struct table_stamp *since, struct job_number_ranges *out, struct error *err);

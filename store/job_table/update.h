/* Makes the pages of a table from the store's jobs, on two cores. Private to job_table/. */
#pragma once

#include "job_table/touched.h"

/* The tables are held for the caller, who sets their stamps. */
int job_table_make(const struct snapshot *snapshot, enum table_depth depth, struct job_table **out,
		   struct error *err);

/* With the jobs of these numbers worked out again, and all other pages shared with `base`. */
int job_table_update(const struct snapshot *snapshot, const struct job_table *base,
		     const struct job_number_ranges *touched, struct job_table **out,
		     struct error *err);

/* What the table keeps of a job. Private to job_table/. */
#pragma once

#include "job_table/page_draft.h"
#include "job_table/table.h"
#include "jobs/why/cause.h"

/* Set `causes.snapshot` and `depth`; the rest starts as zero. It serves one thread. */
struct row_maker {
	struct cause_finder causes;
	enum table_depth depth;
	struct line_ranges lines;
};

void row_maker_release(struct row_maker *maker);
int job_to_rows(struct row_maker *maker, const struct job *job, struct page_draft *draft,
		struct error *err);

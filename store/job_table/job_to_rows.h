/* What the table keeps of a job. Private to job_table/. */
#pragma once

#include "job_table/page_draft.h"
#include "job_table/table.h"
#include "jobs/why/cause.h"

/* Whether it has counter values that are found by a host or a job's id. */
static inline bool segment_has_samples(const struct segment *segment)
{
	return segment->sections[SECTION_FACTS + FACT_HOST_VALUES].chunks ||
	       segment->sections[SECTION_FACTS + FACT_JOB_VALUES].chunks;
}

/* It serves one thread. */
struct row_maker {
	struct cause_finder causes;
	enum table_depth depth;
	bool has_samples; /* so that any job may have counters */
	struct line_ranges lines;
};

struct row_maker row_maker_for(const struct snapshot *snapshot, enum table_depth depth);
void row_maker_release(struct row_maker *maker);
/* `cause` is that of its last attempt. */
int job_to_rows(struct row_maker *maker, const struct job *job, struct job_cause cause,
		struct page_draft *draft, struct error *err);

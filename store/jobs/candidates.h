/* The keys of jobs that an index suggests, to be loaded once each. Private to jobs/. */
#pragma once

#include "base/sorter.h"
#include "facts/job/span.h"
#include "jobs/joins.h"
#include "query/host_query.h"

/* Set `snapshot`; the rest starts as zero. */
struct candidates {
	const struct snapshot *snapshot;
	struct sorter *keys;
};

void candidates_release(struct candidates *candidates);
#define AUTO_CANDIDATES AUTO(candidates_release) struct candidates

/* Adds the keys that these lines of a segment name. */
int candidates_from_lines(struct candidates *candidates, const struct segment *segment,
			  const struct lineset *set, struct error *err);

/* 1 if anything of interest happened on one of the listed nodes within the interval. */
typedef int nodes_test(struct slice nodes, struct interval during, void *context,
		       struct error *err);

/*
 * Adds the keys of the spans that reach one of the times, which are merged and all have host 0,
 * unless the test rules out their nodes.
 */
int candidates_from_spans(struct candidates *candidates, const struct host_intervals *times,
			  nodes_test *test, void *context, struct error *err);

/* Visits the jobs that the keys lead to. One that has a raw id may come twice. */
int candidates_follow(struct candidates *candidates, job_visitor *visit, void *context,
		      struct error *err);

/* Hands a candidate that has proved to match to the join's caller, as an input of its mtime. */
int job_match_visit(const struct job_match *match, match_visitor *visit, void *context,
		    struct error *err);

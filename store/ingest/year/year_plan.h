/*
 * store/ingest/year gives years to times that have none, as syslog's. Before a stretch of a file is
 * stored, survey.c reads through it and lists its days (log_days.h). day_chain.h picks those
 * that are the log's own. This file sets that chain against the evidence, and makes a plan: for
 * each place in the text, the period in which the log was then. Each line later takes the year that
 * puts it nearest to that period, so a stray clock decides nothing for any other line.
 */
#pragma once

#include "ingest/year/day_chain.h"

/* All but `year` are year times. Each is 0 if there is none, except the mtime. */
struct year_evidence {
	int year;          /* --year */
	int64_t start;     /* where the lines before the text left the log */
	double start_pace; /* see struct chain_bounds */
	int64_t named;     /* the date in the file's name */
	int64_t mtime;
	int64_t limit; /* a day later, which allows for another host's clock and zone */
};

struct year_period {
	uint64_t offset; /* it holds for the lines from here on */
	int64_t from, to;
	int64_t reached; /* what the lines after a stop in this period go on from */
};

struct year_plan {
	VEC(struct year_period) periods;
	size_t at;       /* the current one */
	uint64_t offset; /* of the next line to be settled, from the start of the stretch */
	int year;        /* if there are no periods: that of the first line without one */
	int64_t reached; /* where the log stands after the lines so far, or 0 */
};

void year_plan_release(struct year_plan *plan);
/* Replaces the plan. Returns where the log stands at the end of the text, or 0. */
int64_t year_plan_make(struct year_plan *plan, const struct log_days *days,
		       const struct year_evidence *evidence);
/* The year of the line at `offset`. Ask in the order of the lines. */
int year_plan_take(struct year_plan *plan, uint32_t second, uint64_t offset);

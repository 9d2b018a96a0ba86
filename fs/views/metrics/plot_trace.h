/* A metric over time, thinned to a few lines of a bounded number of points. */
#pragma once

#include "fs/views/metrics/plot.h"

enum { TRACE_LINES = 6, TRACE_POINTS = 400 };

/* The values that fall on one point of a line. */
struct trace_point {
	uint64_t count;
	double x_sum, sum, least, most;
};

struct trace_line {
	char *name;
	struct trace_point points[TRACE_POINTS];
};

struct trace {
	bool elapsed;       /* x is seconds from each run's start, and not since 1970 */
	bool by_run;        /* a line is a run, and not a series */
	bool increases;     /* some values are those of a cumulative counter */
	double first, last; /* of x */
	uint64_t drawn, untimed;
	size_t line_count; /* 0 if there is nothing to draw over time */
	struct trace_line lines[TRACE_LINES];
	struct trace_line rest; /* named if there are more */
};

void trace_free(struct trace *trace);
DEFINE_AUTO(struct trace, trace_free);
/* Fills a trace that is zero. The lines are those that lie furthest from the others. */
int trace_gather(struct trace *trace, const struct plot *plot, struct error *err);

/*
 * What a chain of keys asks of jobs, nodes or counter values, as a query does of lines. Each pair
 * of key and value in a path, such as not-user/ann,bob, is one step of a filter. The step holds
 * the values as plain texts and times, so it knows nothing of what it chooses: whoever has the
 * jobs, nodes or values asks it about each. A filter is shared and immutable, and NULL admits all.
 */
#pragma once

#include "base/intern.h"
#include "query/time_query.h"

enum subject {
	SUBJECT_TIME,
	SUBJECT_HOST,
	SUBJECT_JOB,
	SUBJECT_USER,
	SUBJECT_ACCOUNT,
	SUBJECT_PARTITION,
	SUBJECT_QOS,
	SUBJECT_CLUSTER,
	SUBJECT_NAME,
	SUBJECT_STATE,
	SUBJECT_CAUSE,
	SUBJECT_LABEL,
};

struct intervals {
	struct interval *at;
	size_t len, cap;
};

struct filter {
	struct shared shared;
	const struct filter *earlier; /* the steps before it in the path */
	enum subject subject;
	bool negated;
	/* It names a thing that has any of these texts, or that meets any of these times. */
	struct interner texts;
	struct intervals times;
};

#define filter_each(step, last) \
	for (const struct filter *(step) = (last); (step); (step) = (step)->earlier)

/* A step that names nothing yet. It holds the earlier ones. */
struct filter *filter_new(const struct filter *earlier, enum subject subject, bool negated);

/* Whether one step names the text, negated or not. A host is named with or without its domain. */
bool filter_names(const struct filter *step, struct slice text);

/* Whether all steps about the subject let through a thing that has this one text for it. */
bool filter_admits(const struct filter *filter, enum subject subject, struct slice text);

/* The moments that all steps about time leave, in order and apart. The caller frees them. */
struct intervals filter_times(const struct filter *filter);

bool intervals_meet(const struct intervals *times, struct interval interval);
/* Widens a span, whose ends start as TIME_NONE, by what lies within the times of an interval. */
void intervals_widen(const struct intervals *times, struct interval added, struct interval *span);
/* How many microseconds from `start` up to but not including `end` lie within the times. */
int64_t intervals_cover(const struct intervals *times, int64_t start, int64_t end);

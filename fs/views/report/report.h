/*
 * report.html: a set of jobs and its nodes on one page, for someone who has neither the mount nor
 * the time. The page holds its own style and pictures, and no script.
 *
 * report.c works out all figures first, into a `struct job_report`. The sections then only write:
 * overview.c the head of the page, trends.c the charts over time (from activity.h), outcomes.c the
 * states and causes, usage.c the tables by user and so on, and nodes.c the nodes. Users' text goes
 * through html.h.
 */
#pragma once

#include "fs/node.h"
#include "fs/views/nodes/overview.h"
#include "fs/views/report/activity.h"
#include "fs/views/report/html.h"
#include "job_table/usage.h"

extern const struct node_type report_file;

struct job_report {
	const struct node *dir;
	struct usage all;
	struct usages per[SUBJECT_CAUSE + 1]; /* for the subjects that the page shows */
	/* Whose jobs they are: SUBJECT_USER or, if they are all one user's, SUBJECT_NAME. */
	enum subject who;
	struct job_activity activity;
	struct node_survey *survey; /* NULL in a directory that an ordinary user may read */
	struct nodes_overview nodes;
};

/* Such as "ran out of memory"; NULL for the cause of jobs that succeeded or have not ended. */
const char *cause_in_words(struct slice name);

/* Each gives NO_FIGURE for what is not known. */
struct label hours_figure(const struct usage *usage, enum usage_sum sum);
struct label wait_figure(int64_t millis);
struct label minute_figure(int64_t time);

void report_add_overview(struct buf *out, const struct job_report *report);
void report_add_trends(struct buf *out, const struct job_report *report);
void report_add_outcomes(struct buf *out, const struct job_report *report);
void report_add_usage(struct buf *out, struct job_report *report);
void report_add_waiting(struct buf *out, const struct job_report *report);
void report_add_nodes(struct buf *out, const struct job_report *report);

/*
 * Counts the faults that kernels and drivers have logged (jobs/why/node_fault.h). It takes two
 * steps, as the faults' times help to settle the survey's period, in which they are then marked.
 */
#pragma once

#include "base/sorter.h"
#include "nodes/survey.h"

/* Zero is empty. */
struct fault_lines {
	struct sorter *sorter;
};

void fault_lines_release(struct fault_lines *lines);
/* Finds those in the site's files that the filter chooses, and adds their hosts to the survey. */
int fault_lines_find(struct fault_lines *lines, struct node_survey *survey,
		     const struct snapshot *snapshot, const struct filter *filter,
		     struct error *err);
/* Fills in the survey's faults, and its nodes' sums of them. */
int fault_lines_count(struct fault_lines *lines, struct node_survey *survey, struct error *err);

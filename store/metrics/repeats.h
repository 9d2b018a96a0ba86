/*
 * Tells which samples measured the same thing again. Samples belong to cases, such as the programs
 * of a job script, whose figures add up. Each case has one or more repeats, whose figures are
 * averaged. Repeats are told by
 *
 *   - a label such as `trial`;
 *   - perf's reports of one command on one host, or of one file where they name no command;
 *   - rows of a table of results that agree in all their labels, if they have any.
 */
#pragma once

#include "metrics/values.h"

/* Whether it is a table with a column of durations. */
bool run_is_timed_table(const struct run *run);
/* Whether a column of numbers is neither a known setting nor a known kind of result. */
bool column_may_be_setting(struct metric column);

/* Zero is empty. */
struct repeat_finder {
	struct buf case_key,
		/* Those of the latest sample. Without repeats, `repeat_key` is empty. */
		repeat_key;
	bool rows_repeat;
	bool rows_are_runs; /* may be set after repeat_finder_enter(): see struct sample_grouping */
	struct interner streams, subjects;
	VEC(uint32_t) subject_counts; /* for each stream */
	VEC(struct repeated_subject) states;
	struct buf key;
};

void repeat_finder_release(struct repeat_finder *f);
/* Call it before each run's samples. */
void repeat_finder_enter(struct repeat_finder *f, const struct run *run);
/* Whether rows of the block that agree in their labels may be repeats of each other. */
bool repeat_finder_may_count(const struct repeat_finder *f, const struct column_block *block);
/* Sets the keys. The labels of a monitor's reading describe its device, and make no case. */
void repeat_finder_place(struct repeat_finder *f, const struct value *value, bool is_monitor);

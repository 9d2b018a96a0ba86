/*
 * The values that a chain of keys chooses, such as by-job/21/not-label/gpu=2. A choice is the steps
 * of a filter (query/filter.h) made ready for samples: jobs are looked up, and labels are parsed.
 * A run that is given a choice yields only the chosen values (values.h), so all that is worked out
 * from values follows the keys. A choice is shared and immutable, and NULL chooses all.
 */
#pragma once

#include "jobs/job.h"
#include "metrics/values.h"
#include "query/filter.h"

/* Each gives a new choice with one more step, held for the caller. An unknown job is -ENOENT. */
int choice_add_step(const struct snapshot *snapshot, const struct value_choice *earlier,
		    const struct filter *filter, struct value_choice **out, struct error *err);
int choice_add_job(const struct snapshot *snapshot, const struct value_choice *earlier,
		   const struct job *job, struct value_choice **out, struct error *err);
/* The value is exact, even if it looks like a range. */
struct value_choice *choice_add_label(const struct value_choice *earlier, struct sample_label label,
				      bool negated);

bool choice_names_label(const struct value_choice *choice, struct slice name);
/* A new choice without the steps that name the label. */
struct value_choice *choice_drop_label(const struct value_choice *choice, struct slice name);

/* Whether the sample is chosen. `block` is the source and the line of its block's key. */
bool choice_admits(const struct value_choice *choice, struct block_range block,
		   const struct value *value);
/* True if it is sure to admit all rows of a long table's block, or else none. */
bool choice_treats_alike(const struct value_choice *choice, struct block_range block,
			 const struct column_block *table);
/* Appends the parts of a range in which chosen samples can lie. */
void choice_cut_range(const struct value_choice *choice, struct block_range range,
		      block_ranges *out);
/* Whether all the time from one chosen sample to a later one is chosen. */
bool choice_spans(const struct value_choice *choice, int64_t from, int64_t to);

/* Makes the run yield only chosen values. Its statistics stay those of all: see run_recount(). */
void run_choose(struct run *run, const struct value_choice *choice);

/*
 * Visits each run that has a chosen value, in order of name, after run_choose(). A result other
 * than 0 ends the walk, which returns it.
 */
int chosen_runs_each(const struct snapshot *snapshot, const struct value_choice *choice,
		     run_visitor *visit, void *context, struct error *err);

#include "metrics/choice.h"

#include "base/sorter.h"
#include "metrics/job_samples.h"
#include "parse/number_read.h"

struct label_test {
	struct slice name, text;
	enum { LABEL_IS_ANY, LABEL_IS_TEXT, LABEL_IS_BETWEEN } kind;
	bool has_low, has_high;
	struct number low, high;
};

struct choice_step {
	struct shared shared;
	const struct filter *filter; /* only its own step counts */
	VEC(struct run_share *) jobs;
	VEC(struct label_test) labels; /* which point into the filter */
};

struct value_choice {
	struct shared shared;
	VEC(struct choice_step *) steps;
};

static void step_free(void *object)
{
	struct choice_step *step = object;

	vec_each(share, &step->jobs)
		shared_drop(*share);
	vec_release(&step->jobs);
	vec_release(&step->labels);
	shared_drop(step->filter);
	free(step);
}

/* Takes over the filter. */
static struct choice_step *step_new(const struct filter *filter)
{
	struct choice_step *step = NEW(struct choice_step);

	shared_init(&step->shared, step_free);
	step->filter = filter;
	return step;
}

static void choice_free(void *object)
{
	struct value_choice *choice = object;

	vec_each(step, &choice->steps)
		shared_drop(*step);
	vec_release(&choice->steps);
	free(choice);
}

static bool step_names_label(const struct choice_step *step, struct slice name)
{
	vec_each(test, &step->labels)
		if (slice_eq(test->name, name))
			return true;
	return false;
}

struct value_choice *choice_drop_label(const struct value_choice *choice, struct slice name)
{
	struct value_choice *copy = NEW(struct value_choice);

	shared_init(&copy->shared, choice_free);
	for (size_t i = 0; choice && i < choice->steps.len; i++)
		if (!name.len || !step_names_label(choice->steps.at[i], name))
			vec_push(&copy->steps, shared_hold(choice->steps.at[i]));
	return copy;
}

bool choice_names_label(const struct value_choice *choice, struct slice name)
{
	for (size_t i = 0; choice && i < choice->steps.len; i++)
		if (!choice->steps.at[i]->filter->negated &&
		    step_names_label(choice->steps.at[i], name))
			return true;
	return false;
}

static struct value_choice *extended(const struct value_choice *earlier, struct choice_step *step)
{
	struct value_choice *choice = choice_drop_label(earlier, S(""));

	vec_push(&choice->steps, shared_hold(step));
	return choice;
}

/* NAME, NAME=TEXT, or NAME=A..B where the ends are numbers and one may be left out. */
static struct label_test parse_label(struct slice text)
{
	struct label_test test = { .text = text };

	test.kind = slice_cut(&test.text, '=', &test.name) ? LABEL_IS_TEXT : LABEL_IS_ANY;

	const char *dots = slice_find(test.text, S(".."));

	if (!dots)
		return test;

	struct slice low = slice_between(test.text.ptr, dots);
	struct slice high = slice_between(dots + 2, slice_end(test.text));

	test.has_low = number_read_plain(low, &test.low);
	test.has_high = number_read_plain(high, &test.high);
	if (test.has_low == !!low.len && test.has_high == !!high.len && (low.len || high.len))
		test.kind = LABEL_IS_BETWEEN;
	return test;
}

static int add_job(const struct snapshot *snapshot, struct choice_step *step, const struct job *job,
		   struct error *err)
{
	struct run_share *share;

	TRY(job_samples(snapshot, job, false, &share, err));
	vec_push(&step->jobs, share);
	return 0;
}

int choice_add_step(const struct snapshot *snapshot, const struct value_choice *earlier,
		    const struct filter *filter, struct value_choice **out, struct error *err)
{
	AUTO_DROP struct choice_step *step = step_new(shared_hold(filter));

	for (uint32_t i = 0; i < intern_count(&filter->texts); i++) {
		struct slice text = intern_text(&filter->texts, i);
		AUTO_DROP struct job *job = NULL;

		if (filter->subject == SUBJECT_LABEL)
			vec_push(&step->labels, parse_label(text));
		if (filter->subject != SUBJECT_JOB)
			continue;
		TRY(job_find(snapshot, text, &job, err));
		TRY(add_job(snapshot, step, job, err));
	}
	*out = extended(earlier, step);
	return 0;
}

int choice_add_job(const struct snapshot *snapshot, const struct value_choice *earlier,
		   const struct job *job, struct value_choice **out, struct error *err)
{
	AUTO_DROP struct choice_step *step = step_new(filter_new(NULL, SUBJECT_JOB, false));

	TRY(add_job(snapshot, step, job, err));
	*out = extended(earlier, step);
	return 0;
}

struct value_choice *choice_add_label(const struct value_choice *earlier, struct sample_label label,
				      bool negated)
{
	struct filter *filter = filter_new(NULL, SUBJECT_LABEL, negated);
	AUTO_DROP struct choice_step *step = step_new(filter);
	uint32_t name = intern(&filter->texts, label.name);
	uint32_t text = intern(&filter->texts, label.text);

	vec_push(&step->labels,
		 (struct label_test){ intern_text(&filter->texts, name),
				      intern_text(&filter->texts, text), LABEL_IS_TEXT });
	return extended(earlier, step);
}

static bool label_passes(const struct label_test *test, const struct value *value)
{
	AUTO_BUF room = { 0 };
	struct slice text = value_label_or_column(value, test->name, &room);
	struct number number;

	if (!text.len || test->kind == LABEL_IS_ANY || slice_eq(text, test->text))
		return text.len;
	return test->kind == LABEL_IS_BETWEEN && number_read_plain(text, &number) &&
	       (!test->has_low || number_compare(number, test->low) >= 0) &&
	       (!test->has_high || number_compare(number, test->high) <= 0);
}

/* The first of the share's ranges that does not end before the block. */
static const struct shared_range *range_from(const struct run_share *share,
					     struct block_range block)
{
	const struct shared_range *at = share->ranges.at;
	size_t found = partition_point(i, share->ranges.len,
				       at[i].blocks.source != block.source
					       ? at[i].blocks.source < block.source
					       : at[i].blocks.last < block.first);

	return found < share->ranges.len ? &at[found] : NULL;
}

static bool range_meets(const struct shared_range *range, struct block_range blocks)
{
	return range->blocks.source == blocks.source && range->blocks.first <= blocks.last;
}

static bool step_names(const struct choice_step *step, struct block_range block,
		       const struct value *value)
{
	const struct sample *sample = &value->sample;

	if (step->filter->subject == SUBJECT_HOST)
		return filter_names(step->filter, sample->host);
	if (step->filter->subject == SUBJECT_TIME)
		return sample->time != TIME_NONE &&
		       intervals_meet(&step->filter->times,
				      (struct interval){ sample->time, sample->time });
	vec_each(test, &step->labels)
		if (label_passes(test, value))
			return true;
	vec_each(share, &step->jobs) {
		const struct shared_range *range = range_from(*share, block);

		if (range && range_meets(range, block) &&
		    (range->whole || (*share)->has(*share, sample)))
			return true;
	}
	return false;
}

bool choice_admits(const struct value_choice *choice, struct block_range block,
		   const struct value *value)
{
	vec_each(step, &choice->steps)
		if (step_names(*step, block, value) == (*step)->filter->negated)
			return false;
	return true;
}

static bool name_varies(const struct column_block *table, struct slice name)
{
	vec_each(label, &table->columns.labels)
		if (label->ids.width && slice_eq(table->names[label->name].metric.name, name))
			return true;
	vec_each(metric, &table->columns.metrics)
		if (slice_eq(table->names[metric->forms.name].metric.name, name))
			return true;
	return false;
}

static bool times_are_alike(const struct intervals *chosen, const struct value_columns *c)
{
	struct interval span = { INT64_MAX, INT64_MIN };

	for (size_t row = 0; row < c->rows; row++) {
		span.first = MIN(span.first, packed_at(&c->times, row));
		span.last = MAX(span.last, packed_at(&c->times, row));
	}
	vec_each(time, chosen)
		if (time->first <= span.first && span.last <= time->last)
			return span.first != TIME_NONE || span.last == TIME_NONE;
	return !intervals_meet(chosen, span);
}

static bool step_treats_alike(const struct choice_step *step, struct block_range block,
			      const struct column_block *table)
{
	if (step->filter->subject == SUBJECT_HOST)
		return !table->columns.hosts.ids.width;
	if (step->filter->subject == SUBJECT_TIME)
		return times_are_alike(&step->filter->times, &table->columns);
	vec_each(test, &step->labels)
		if (name_varies(table, test->name))
			return false;
	vec_each(share, &step->jobs) {
		const struct shared_range *range = range_from(*share, block);

		if (range && range_meets(range, block) && !range->whole)
			return false;
	}
	return true;
}

bool choice_treats_alike(const struct value_choice *choice, struct block_range block,
			 const struct column_block *table)
{
	for (size_t i = 0; choice && i < choice->steps.len; i++)
		if (!step_treats_alike(choice->steps.at[i], block, table))
			return false;
	return true;
}

/* The index of a job's values tells which blocks to read. */
void choice_cut_range(const struct value_choice *choice, struct block_range range,
		      block_ranges *out)
{
	for (size_t i = 0; choice && i < choice->steps.len; i++) {
		const struct choice_step *step = choice->steps.at[i];

		if (step->jobs.len != 1 || step->filter->negated)
			continue;

		const struct run_share *share = *step->jobs.at;

		for (const struct shared_range *at = range_from(share, range);
		     at && at <= vec_last(&share->ranges) && range_meets(at, range); at++)
			vec_push(out, (struct block_range){ range.source,
							    MAX(range.first, at->blocks.first),
							    MIN(range.last, at->blocks.last) });
		return;
	}
	vec_push(out, range);
}

bool choice_spans(const struct value_choice *choice, int64_t from, int64_t to)
{
	for (size_t i = 0; choice && from != TIME_NONE && i < choice->steps.len; i++) {
		const struct filter *step = choice->steps.at[i]->filter;

		if (step->subject == SUBJECT_TIME &&
		    (step->negated ? intervals_meet(&step->times, (struct interval){ from, to })
				   : intervals_cover(&step->times, from, to) < to - from))
			return false;
	}
	return true;
}

void run_choose(struct run *run, const struct value_choice *choice)
{
	const struct value_choice *held = shared_hold(choice);

	shared_drop(run->choice);
	run->choice = held;
}

struct run_search {
	const struct snapshot *snapshot;
	const struct value_choice *choice;
	struct sorter *names;
};

/* 1 if it has a chosen value. */
static int has_chosen(const struct run_search *s, const struct run *run, struct error *err)
{
	struct run chosen = *run; /* borrows all */

	chosen.choice = s->choice;

	AUTO(values_close_p) struct values *values = values_open(s->snapshot, &chosen);
	const struct value *value;

	return values_next(values, &value, err);
}

static int note_run(const struct run *run, void *context, struct error *err)
{
	struct run_search *s = context;
	int found = s->choice ? has_chosen(s, run, err) : 1;

	return found > 0 ? sorter_add(s->names, slice_of(run->name), S(""), err) : found;
}

int chosen_runs_each(const struct snapshot *snapshot, const struct value_choice *choice,
		     run_visitor *visit, void *context, struct error *err)
{
	AUTO(sorter_free_p) struct sorter *names = sorter_new(SORTER_MEMORY);
	AUTO_RUN run = { 0 };
	struct slice name;
	int found;

	TRY(runs_each(snapshot, note_run, &(struct run_search){ snapshot, choice, names }, err));
	while ((found = sorter_next(names, &name, &(struct slice){ 0 }, err)) > 0) {
		TRY(run_named(snapshot, name, &run, err));
		run_choose(&run, choice);

		int status = visit(&run, context, err);

		if (status)
			return status;
	}
	return found;
}

/*
 * Gives a plan a column for each label. Only the values say which labels a run has, so the first
 * of them are read.
 */
#include <math.h>

#include "metrics/model/plan.h"
#include "metrics/values.h"
#include "parse/number_read.h"

enum { PEEKED_SAMPLES = 256, MOST_LABELS = 256 };

double label_number(struct slice text)
{
	struct number_reading reading;

	if (number_read(text, '.', &reading) != CELL_NUMBER || reading.unit.len)
		return NAN;
	return number_real(reading.number);
}

size_t plan_label_column(const struct model_plan *plan, struct slice name)
{
	uint32_t label = intern_find(&plan->labels, name);

	return label == INTERN_NONE ? NO_COLUMN : plan->label_columns.at[label];
}

static enum program_likelihood likelihood_of(struct slice name, unsigned role)
{
	static const char *const names[] = { "application", "app",      "benchmark", "bench",
					     "program",     "workload", "algorithm", "alg",
					     "command",     "code",     "binary",    "exe" };

	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (slice_eq_nocase(name, slice_of(names[i])))
			return NAMED_AS_PROGRAM;
	return role & LABEL_REGION ? NAMED_AS_REGION : role & LABEL_CASE ? ANY_TEXT : NO_PROGRAM;
}

/* What a label does as long as it has had only numbers. */
static enum model_role role_of_numbers(struct slice name, unsigned role)
{
	AUTO_QUANTITY q = { 0 };

	catalogue_identify((struct metric){ name }, &q);
	if (!(role & LABEL_CASE) || (q.kind == QUANTITY_ID && !column_role_of(name)))
		return ROLE_NONE;
	return q.kind == QUANTITY_FREQUENCY ? ROLE_FREQUENCY : ROLE_SETTING;
}

/* A label shares the column of a metric of its name: one run may have `threads` as either. */
static size_t add_column(struct model_plan *plan, struct slice name, enum model_role role)
{
	AUTO_BUF key = { 0 };

	put_metric(&key, (struct metric){ name });

	uint32_t column = intern(&plan->keys, buf_slice(&key));

	if (column == plan->columns.len)
		vec_push(&plan->columns,
			 (struct plan_column){ slice_dup(name), xstrdup(""), QUANTITY_ID, role,
					       .is_label = true });
	intern(&plan->labels, name);
	vec_push(&plan->label_columns, column);
	return column;
}

static void add_label(struct model_plan *plan, const struct sample_label *label)
{
	size_t index = plan_label_column(plan, label->name);

	if (label->role & LABEL_ASIDE ||
	    (index == NO_COLUMN && intern_count(&plan->labels) >= MOST_LABELS))
		return;
	if (index == NO_COLUMN)
		index = add_column(plan, label->name, role_of_numbers(label->name, label->role));

	struct plan_column *column = &plan->columns.at[index];

	if (!column->is_label || column->is_text || number_is_missing(label->text) ||
	    !isnan(label_number(label->text)))
		return;
	column->is_text = true;
	column->role = ROLE_NONE;
	column->likelihood = likelihood_of(label->name, label->role);
}

int plan_add_labels(struct model_plan *plan, const struct snapshot *snapshot, const struct run *run,
		    struct error *err)
{
	AUTO(values_close_p) struct values *values = values_open(snapshot, run);
	const struct value *value;
	int samples = 0;
	int found = 0;

	while (samples < PEEKED_SAMPLES && (found = values_next(values, &value, err)) > 0) {
		samples += value->starts_sample;
		for (size_t i = 0; value->starts_sample && i < value->label_count; i++)
			add_label(plan, &value->labels[i]);
	}
	TRY(found);
	if (run->host.several || run->host.text.len)
		add_label(plan, &(struct sample_label){ S("host"), S("any"), LABEL_LANE });
	if (run->job.several || run->job.text.len)
		add_label(plan, &(struct sample_label){ S("job"), S("any"), LABEL_LANE });
	if (!plan->run) {
		add_label(plan, &(struct sample_label){ S("run"), S("any"), LABEL_LANE });
		if (plan_label_column(plan, S("run")) != NO_COLUMN)
			plan->columns.at[plan_label_column(plan, S("run"))].likelihood = ANY_RUN;
	}
	return 0;
}

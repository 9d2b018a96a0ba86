#include "metrics/scoped_metric.h"

#include "metrics/cumulative.h"
#include "metrics/derived_inputs.h"
#include "metrics/job_run.h"

/* Gives -EEXIST if the run may have the metric, which ends the walk. */
static int stop_at_inputs(const struct run *run, void *formula, UNUSED struct error *err)
{
	struct named_inputs inputs = named_inputs_of(run);

	return named_inputs_may_give(&inputs, formula) ? -EEXIST : 0;
}

static int refuse_name(const struct metric_names *names, struct slice name, struct error *err)
{
	AUTO_NEAREST nearest = { name };

	if (formula_named(name))
		return error_set(err, ENOENT, "no run has what %.*s is derived from, such as %s",
				 FMT(name), formula_named(name)->text);
	for (uint32_t i = 0; i < intern_count(&names->canonical); i++)
		nearest_offer(&nearest, intern_text(&names->canonical, i));
	for (uint32_t i = 0; i < intern_count(&names->written); i++)
		nearest_offer(&nearest, intern_text(&names->written, i));
	for (size_t i = 0; i < FORMULA_COUNT; i++)
		nearest_offer(&nearest, slice_of(formulas[i].metric));
	return error_set(err, ENOENT, "no run has a metric named \"%.*s\"%s", FMT(name),
			 nearest_hint(&nearest));
}

int scoped_metric_find(const struct snapshot *snapshot, struct slice name,
		       struct scoped_metric *out, struct error *err)
{
	AUTO_DROP struct metric_names *names = NULL;
	uint32_t canonical;

	TRY(metric_names_find(snapshot, name, &names, &canonical, err));

	const struct formula *derived = formula_named(
		canonical == INTERN_NONE ? name : intern_text(&names->canonical, canonical));

	if (canonical == INTERN_NONE) {
		int status =
			derived ? runs_each(snapshot, stop_at_inputs, (void *)derived, err) : 0;

		if (status != -EEXIST)
			return status < 0 ? status : refuse_name(names, name, err);
	}
	*out = (struct scoped_metric){ TAKE(names), canonical, derived };
	return 0;
}

struct slice scoped_metric_name(const struct scoped_metric *metric)
{
	return metric->derived ? slice_of(metric->derived->metric)
			       : intern_text(&metric->names->canonical, metric->canonical);
}

struct run_naming {
	const struct scoped_metric *metric;
	named_run_visitor *visit;
	void *context;
};

/* Makes a monitor's readings in percent the values of a derived metric, as fractions. */
static void use_readings(struct named_run *named, const struct formula *derived)
{
	size_t kept = 0;

	vec_each(metric, &named->metrics) {
		struct quantity *q = &metric->quantity;

		if (!slice_eq(buf_slice(&q->unit), S("%"))) {
			quantity_release(q);
			continue;
		}
		q->scale.exponent += number_near(derived->factor).exponent;
		buf_set(&q->unit, slice_of(derived->unit));
		named->metrics.at[kept++] = *metric;
	}
	named->metrics.len = kept;
}

static void use_formula(struct named_run *named, const struct formula *derived)
{
	struct named_metric metric = { { slice_of(derived->metric), slice_of(derived->unit) } };

	buf_set(&metric.quantity.unit, metric.metric.unit);
	vec_push(&named->metrics, metric);
	named->derived = derived;
}

/* What a run has stored under the name comes before what could be derived. */
static int name_run(const struct run *run, void *context, struct error *err)
{
	struct run_naming *n = context;
	const struct formula *derived = n->metric->derived;
	AUTO(named_run_release) struct named_run named = { 0 };

	named_run_of(run, scoped_metric_name(n->metric), &named);
	if (!named.metrics.len && derived && formula_sole_level(derived)) {
		named_run_of(run, slice_of(formula_sole_level(derived)), &named);
		use_readings(&named, derived);
	} else if (!named.metrics.len && derived) {
		use_formula(&named, derived);
	}
	return named.metrics.len ? n->visit(&named, n->context, err) : 0;
}

int scoped_runs_each(struct value_scope scope, const struct scoped_metric *metric,
		     named_run_visitor *visit, void *context, struct error *err)
{
	if (scope.run || metric->derived)
		return scope_runs_each(scope, name_run,
				       &(struct run_naming){ metric, visit, context }, err);
	return cumulative_runs_each(scope.snapshot, metric->names, metric->canonical, scope.choice,
				    visit, context, err);
}

struct stats_gathering {
	const struct snapshot *snapshot;
	struct unit_stats *stats;
};

static int add_stats(const struct named_run *run, void *context, struct error *err)
{
	struct stats_gathering *g = context;

	return unit_stats_add(g->stats, g->snapshot, run, err);
}

int scoped_unit_stats(struct value_scope scope, const struct scoped_metric *metric,
		      struct unit_stats *out, struct error *err)
{
	return scoped_runs_each(scope, metric, add_stats,
				&(struct stats_gathering){ scope.snapshot, out }, err);
}

struct value_grouping {
	struct value_scope scope;
	const struct scoped_metric *metric;
	struct value_key key;
	struct unit_policy policy;
	struct grouped_stats *stats;
	struct slice run;
	const struct job *job; /* whose values these are */
	bool has_unnamed;      /* some values name no job, and may be a job's by host and time */
	struct buf room, name;
	VEC(uint32_t) ends; /* of each group among `numbers` */
	VEC(struct number) numbers;
};

static void grouping_release(struct value_grouping *g)
{
	buf_release(&g->room);
	buf_release(&g->name);
	vec_release(&g->ends);
	vec_release(&g->numbers);
}

static int group_value(const struct value *value, void *context, struct error *err)
{
	struct value_grouping *g = context;
	struct slice name = value_key_text(g->key, value, g->run, &g->room);

	if (value->missing || (value->nested && !slice_eq(g->key.label, S("region"))) ||
	    (g->policy.unit.ptr && !slice_eq(value->metric.unit, g->policy.unit)))
		return 0;
	if (g->key.kind == KEY_JOB && !name.len != !!g->job) {
		g->has_unnamed |= !name.len;
		return 0;
	}
	if (g->job)
		name = slice_of(g->job->name);
	if (g->policy.is_mixed && !g->policy.unit.ptr) {
		g->name.len = 0;
		buf_printf(&g->name, "%.*s [%.*s]", FMT(name.len ? name : S("NA")),
			   FMT(value->metric.unit));
		name = buf_slice(&g->name);
	}
	return grouped_stats_add(g->stats, name, &value->number, 1, err);
}

/* The block's column of texts for the key, if that tells all that group_value() would ask. */
static const struct packed_texts *key_column(struct value_key key, const struct column_block *block)
{
	const struct packed_texts *found = key.kind == KEY_HOST ? &block->columns.hosts : NULL;

	vec_each(label, &block->columns.labels) {
		struct slice name = block->names[label->name].metric.name;

		if (slice_eq(name, S("parent")))
			return NULL;
		if (!found && key.kind == KEY_LABEL && slice_eq(name, key.label))
			found = label;
	}
	return found;
}

/* Sorts a column's numbers by group, and adds each group's at once. */
static int group_column(const struct column_block *block, const struct packed_numbers *column,
			const struct quantity *quantity, void *context, struct error *err)
{
	struct value_grouping *g = context;
	const struct value_columns *c = &block->columns;
	const struct packed_texts *keys = key_column(g->key, block);
	bool is_scaled = quantity->scale.digits != 1 || quantity->scale.exponent;

	if (!keys)
		return 0;

	size_t groups = (size_t)1 << keys->ids.width;

	vec_reserve(&g->ends, groups + 1);
	vec_reserve(&g->numbers, c->rows);
	memset(g->ends.at, 0, (groups + 1) * sizeof(uint32_t));
	for (size_t row = 0; row < c->rows; row++)
		g->ends.at[packed_at(&keys->ids, row) + 1] +=
			!form_is_missing(packed_text(c, &column->forms, row));
	for (size_t i = 1; i < groups; i++)
		g->ends.at[i] += g->ends.at[i - 1];
	for (size_t row = 0; row < c->rows; row++) {
		struct slice form = packed_text(c, &column->forms, row);

		if (form_is_missing(form))
			continue;

		struct number n = { packed_at(&column->digits, row), form_exponent(form) };

		g->numbers.at[g->ends.at[packed_at(&keys->ids, row)]++] =
			is_scaled ? quantity_in_base(quantity, n) : n;
	}
	for (size_t i = 0, start = 0; i < groups; start = g->ends.at[i++])
		if (g->ends.at[i] > start)
			TRY(grouped_stats_add(g->stats, c->texts.at[keys->first + i],
					      g->numbers.at + start, g->ends.at[i] - start, err));
	return 1;
}

static int group_run(const struct named_run *run, void *context, struct error *err)
{
	struct value_grouping *g = context;
	struct named_run keyed = *run;

	keyed.key = &g->key;
	keyed.take_column = g->policy.is_mixed ? NULL : group_column;
	g->run = run->name;
	return named_values_each(g->scope.snapshot, &keyed, group_value, g, err);
}

/* Adds the values that are a job's because they were measured on its nodes. */
static int group_job(const struct job *job, void *context, struct error *err)
{
	struct value_grouping *g = context;
	struct value_scope scope = g->scope;
	AUTO_DROP struct value_choice *choice = NULL;
	AUTO_RUN run = { 0 };
	int status = job->group ? -ENOENT : job_run(scope.snapshot, job, &run, err);

	if (status < 0)
		return status == -ENOENT ? 0 : status;
	if (scope.run) {
		TRY(choice_add_job(scope.snapshot, scope.choice, job, &choice, err));
		scope.choice = choice;
	} else {
		scope.run = &run;
	}
	g->job = job;
	return scoped_runs_each(scope, g->metric, group_run, g, err);
}

int scoped_metric_group(struct value_scope scope, const struct scoped_metric *metric,
			struct value_key key, struct unit_policy policy, job_walk *each_job,
			struct grouped_stats *out, struct error *err)
{
	AUTO(grouping_release) struct value_grouping g = { scope, metric, key, policy, out };

	TRY(scoped_runs_each(scope, metric, group_run, &g, err));
	return g.has_unnamed ? each_job(scope.snapshot, group_job, &g, err) : 0;
}

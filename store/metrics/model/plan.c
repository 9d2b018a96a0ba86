#include "metrics/model/plan.h"

#include <string.h>

#include "base/nearest.h"

enum { MOST_COLUMNS = 1 << 16 };

void plan_release(struct model_plan *plan)
{
	vec_each(column, &plan->columns) {
		free(column->name);
		free(column->unit);
	}
	vec_release(&plan->columns);
	intern_release(&plan->keys);
	intern_release(&plan->labels);
	vec_release(&plan->label_columns);
}

static bool mentions(const struct quantity *q, const char *fragments)
{
	AUTO_BUF name = { 0 };
	struct slice fragment;

	vec_each(c, &q->name)
		buf_addc(&name, to_lower(*c));
	for (struct slice rest = slice_of(fragments); slice_next(&rest, '|', &fragment);)
		if (slice_find(buf_slice(&name), fragment))
			return true;
	return false;
}

/* Also inside a word, as in turbostat's PkgWatt and CoreTmp. */
static bool looks_physical(const struct quantity *q)
{
	return mentions(q, "power|watt|energy|joule|volt|current|temper|therm|tmp|time");
}

bool quantity_is_counter(const struct quantity *q)
{
	return q->kind == QUANTITY_COUNT ||
	       (q->kind == QUANTITY_OTHER && !q->known && !looks_physical(q));
}

/* Such as IPC or utilisation. A rate per second or per watt would give the target away. */
static bool is_counter_ratio(const struct quantity *q)
{
	struct slice unit = buf_slice(&q->unit);

	return q->kind == QUANTITY_RATIO && !looks_physical(q) &&
	       (!slice_has(unit, '/') || slice_ends(unit, S("/cycle"))) &&
	       !slice_starts(unit, S("s/")) &&
	       (slice_eq(unit, S("%")) ||
		!mentions(q, "/s|/w|/j|per_s|per s|per_w|per_j|throughput|bandwidth|efficiency"));
}

static bool is_duration(const struct quantity *q)
{
	static const char *const names[] = { "runtime",       "region_runtime",
					     "duration_time", "interval",
					     "time",          "duration",
					     "seconds",       "gpu__time_duration.sum" };

	for (size_t i = 0; q->kind == QUANTITY_TIME && i < COUNT_OF(names); i++)
		if (slice_eq_nocase(quantity_stem(q), slice_of(names[i])))
			return true;
	return false;
}

static enum model_role usual_role(const struct quantity *q)
{
	if (quantity_is_named(q, "wall_cycles")) /* a time by another name */
		return ROLE_NONE;
	if (column_role_of(buf_slice(&q->name)) & LABEL_CASE)
		return ROLE_SETTING;
	if (quantity_is_counter(q) || is_counter_ratio(q))
		return ROLE_COUNTER;
	if (q->kind == QUANTITY_FREQUENCY)
		return ROLE_FREQUENCY;
	return is_duration(q) ? ROLE_DURATION : ROLE_NONE;
}

/* The metric as the model names it. */
static struct metric put_key(const struct model_plan *plan, struct metric metric,
			     const struct quantity *q, struct buf *key)
{

	if (!plan->run)
		metric = (struct metric){ buf_slice(&q->name), buf_slice(&q->unit) };
	put_metric(key, metric);
	return metric;
}

size_t plan_column_of(const struct model_plan *plan, struct metric metric, const struct quantity *q)
{
	AUTO_BUF key = { 0 };

	put_key(plan, metric, q, &key);

	uint32_t column = intern_find(&plan->keys, buf_slice(&key));

	return column == INTERN_NONE ? NO_COLUMN : column;
}

/* 0 if `text` does not mean the metric; more the closer it is. */
static int likeness(struct metric metric, struct slice text)
{
	AUTO_QUANTITY own = { 0 };
	AUTO_QUANTITY asked = { 0 };
	struct slice rest = text;

	if (slice_skip(&rest, metric.name)) {
		if (!rest.len)
			return 3;
		while (rest.len && slice_has(S(" ([{/_,"), *rest.ptr) &&
		       !slice_eq(rest, metric.unit))
			rest = slice_from(rest, 1);
		if (rest.len > metric.unit.len && slice_has(S(")]}"), rest.ptr[rest.len - 1]))
			rest.len--;
		if (metric.unit.len && slice_eq(slice_trim(rest), metric.unit))
			return 2;
	}
	catalogue_identify(metric, &own);
	catalogue_identify((struct metric){ text }, &asked);
	return slice_eq(buf_slice(&own.name), buf_slice(&asked.name));
}

struct plan_search {
	struct model_plan *plan;
	const struct snapshot *snapshot;
	struct slice target;
	int likeness; /* of the best so far */
};

static void add_metric(struct plan_search *s, struct metric metric)
{
	struct model_plan *plan = s->plan;
	AUTO_QUANTITY q = { 0 };
	AUTO_BUF key = { 0 };

	catalogue_identify(metric, &q);

	struct metric named = put_key(plan, metric, &q, &key);
	int like = likeness(quantity_is_named(&q, "wall_cycles") ? named : metric, s->target);

	if (plan->columns.len >= MOST_COLUMNS && like <= s->likeness)
		return;

	uint32_t column = intern(&plan->keys, buf_slice(&key));

	if (column == plan->columns.len)
		vec_push(&plan->columns,
			 (struct plan_column){ slice_dup(named.name), slice_dup(named.unit), q.kind,
					       usual_role(&q), quantity_is_named(&q, "cycles"),
					       is_duration(&q) });
	if (like > s->likeness) {
		s->likeness = like;
		plan->target = column;
	}
}

static int add_run(const struct run *run, void *context, UNUSED struct error *err)
{
	struct plan_search *s = context;

	for (size_t i = 0; i < run->stats.len; i++)
		if (run_counts(run, run_metric(run, i)))
			add_metric(s, run_metric(run, i));
	return 0;
}

static int add_labels(const struct run *run, void *context, struct error *err)
{
	struct plan_search *s = context;

	for (size_t i = 0; i < run->stats.len; i++) {
		AUTO_QUANTITY q = { 0 };

		catalogue_identify(run_metric(run, i), &q);
		if (plan_column_of(s->plan, run_metric(run, i), &q) == s->plan->target)
			return plan_add_labels(s->plan, s->snapshot, run, err);
	}
	return 0;
}

static struct metric as_metric(const struct plan_column *column)
{
	return (struct metric){ slice_of(column->name), slice_of(column->unit) };
}

int plan_runs_each(const struct model_plan *plan, const struct snapshot *snapshot,
		   run_visitor *visit, void *context, struct error *err)
{
	return plan->run ? visit(plan->run, context, err)
			 : chosen_runs_each(snapshot, plan->choice, visit, context, err);
}

/* Gives -ENOENT. */
static int no_such_column(const struct model_plan *plan, const char *what, struct slice name,
			  bool only_groups, struct error *err)
{
	AUTO_NEAREST nearest = { name };

	vec_each(column, &plan->columns)
		if (!only_groups || plan_column_groups(column))
			nearest_offer(&nearest, slice_of(column->name));
	return error_set(err, ENOENT, "%s has no %s \"%.*s\"%s",
			 plan->run ? plan->run->name : "the store", what, FMT(name),
			 nearest_hint(&nearest));
}

int plan_init(struct model_plan *plan, const struct snapshot *snapshot, struct slice target,
	      struct error *err)
{
	struct plan_search s = { plan, snapshot, target };

	TRY(plan_runs_each(plan, snapshot, add_run, &s, err));
	if (!s.likeness)
		return no_such_column(plan, "metric", target, false, err);
	TRY(plan_runs_each(plan, snapshot, add_labels, &s, err));

	struct plan_column *goal = &plan->columns.at[plan->target];

	/* Neither the target under another name, nor one time as a measure of another. */
	vec_each(column, &plan->columns)
		if ((column->role == ROLE_DURATION && goal->kind == QUANTITY_TIME) ||
		    (column->role && likeness(as_metric(column), slice_of(goal->name))))
			column->role = ROLE_NONE;
	goal->role = ROLE_TARGET;
	return 0;
}

static int column_named(const struct model_plan *plan, struct slice name, size_t *out,
			struct error *err)
{
	int best = 0;

	for (size_t i = 0; i < plan->columns.len; i++) {
		int like = likeness(as_metric(&plan->columns.at[i]), name);

		if (like > best) {
			best = like;
			*out = i;
		}
	}
	return best ? 0 : no_such_column(plan, "metric", name, false, err);
}

static enum model_role named_role(const struct plan_column *column)
{
	AUTO_QUANTITY q = { 0 };

	catalogue_identify(as_metric(column), &q);
	if (q.kind == QUANTITY_FREQUENCY)
		return ROLE_FREQUENCY;
	return column->kind == QUANTITY_ID || usual_role(&q) == ROLE_SETTING ? ROLE_SETTING
									     : ROLE_COUNTER;
}

int plan_choose(struct model_plan *plan, const struct slice *names, size_t count, struct error *err)
{
	vec_each(column, &plan->columns)
		column->role = column->role == ROLE_TARGET ? ROLE_TARGET : ROLE_NONE;
	for (size_t i = 0; i < count; i++) {
		size_t found = 0;

		TRY(column_named(plan, names[i], &found, err));

		struct plan_column *column = &plan->columns.at[found];

		if (found == plan->target)
			return error_set(err, EINVAL, "\"%s\" cannot explain itself", column->name);
		if (column->is_text)
			return error_set(err, EINVAL,
					 "\"%s\" holds text, and an input must be a number",
					 column->name);
		column->role = named_role(column);
	}
	return 0;
}

int plan_input(const struct model_plan *plan, struct slice name, size_t *column, struct error *err)
{
	TRY(column_named(plan, name, column, err));

	if (!role_is_input(plan->columns.at[*column].role))
		return error_set(err, ENOENT,
				 "\"%.*s\" is not an input of this model; from/A,B/ names others",
				 FMT(name));
	return 0;
}

bool plan_column_groups(const struct plan_column *column)
{
	return column->kind == QUANTITY_ID || role_is_input(column->role);
}

int plan_grouping(const struct model_plan *plan, struct slice name, size_t *column,
		  struct error *err)
{
	*column = plan_label_column(plan, name);
	if ((*column != NO_COLUMN || !column_named(plan, name, column, err)) &&
	    *column != plan->target && plan_column_groups(&plan->columns.at[*column]))
		return 0;
	return no_such_column(plan, "label", name, true, err);
}

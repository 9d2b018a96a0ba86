#include "metrics/profile.h"

#include <math.h>

#include "base/sorter.h"
#include "metrics/named_values.h"
#include "metrics/repeats.h"

/* A metric as a file wrote it. */
struct tracked {
	struct quantity quantity; /* its slices are not valid */
	bool partial;
	uint64_t pmu;
	uint32_t name;
	uint64_t count;
	bool cumulative, fractions;
	/* Its latest values, which are of one case and repeat. */
	struct buf place;
	struct number sum;
	uint64_t summed;
	struct spread reported; /* by perf stat -r, for its latest value */
	size_t next;            /* the previous column of the same quantity, plus 1 */
};

struct profile {
	struct derivation *derivation;
	const struct run *run; /* that is being added */
	struct interner metrics, names;
	VEC(struct tracked) columns;
	VEC(size_t) lasts; /* for each name, its last column plus 1 */
	struct repeat_finder repeats;
	struct buf place;       /* of the sample in hand: its case and its repeat */
	struct sorter *sums;    /* by name and place: a column, a count and a sum */
	uint64_t reported_runs; /* by perf stat -r */
	struct buf key, record;
};

struct profile *profile_new(enum derived_detail detail)
{
	struct profile *p = NEW(struct profile);

	p->derivation = derivation_new(detail);
	p->sums = sorter_new(SORTER_MEMORY);
	return p;
}

void profile_free(struct profile *p)
{
	derivation_free(p->derivation);
	intern_release(&p->metrics);
	intern_release(&p->names);
	vec_each(column, &p->columns) {
		quantity_release(&column->quantity);
		buf_release(&column->place);
	}
	vec_release(&p->columns);
	vec_release(&p->lasts);
	repeat_finder_release(&p->repeats);
	sorter_free(p->sums);
	buf_release(&p->place);
	buf_release(&p->record);
	buf_release(&p->key);
	free(p);
}

static struct tracked *column_of(struct profile *p, struct metric metric)
{
	p->key.len = 0;
	put_metric(&p->key, metric);

	uint32_t id = intern(&p->metrics, buf_slice(&p->key));

	if (id < p->columns.len)
		return &p->columns.at[id];

	struct tracked column = { .cumulative = metric.flags & METRIC_CUMULATIVE };

	catalogue_identify(metric, &column.quantity);
	column.partial = quantity_is_partial(&column.quantity);
	column.pmu = column.quantity.pmu.len ? slice_hash(column.quantity.pmu, 0) : 0;

	uint32_t name = intern(&p->names, buf_slice(&column.quantity.name));

	if (name == p->lasts.len)
		vec_push(&p->lasts, 0);
	column.name = name;
	column.next = p->lasts.at[name];
	vec_push(&p->columns, column);
	p->lasts.at[name] = p->columns.len;
	return vec_last(&p->columns);
}

static int put_sum(struct profile *p, struct tracked *column, struct error *err)
{
	if (!column->summed)
		return 0;
	p->key.len = p->record.len = 0;
	put_fixed(&p->key, column->name, sizeof(column->name));
	buf_add(&p->key, buf_slice(&column->place));
	put_uint(&p->record, (uint64_t)(column - p->columns.at));
	put_uint(&p->record, column->summed);
	put_number(&p->record, quantity_in_base(&column->quantity, column->sum));
	column->sum = (struct number){ 0 };
	column->summed = 0;
	return sorter_add(p->sums, buf_slice(&p->key), buf_slice(&p->record), err);
}

/* perf stat -r gives the number of runs, and the standard error of their mean. */
static struct spread reported_spread(const struct value *value, const struct quantity *q)
{
	double runs = value->note_count ? value_label_number(value, S("runs")) : NAN;

	if (!(runs > 1 && runs < UINT32_MAX))
		return (struct spread){ 0 };

	double mean = quantity_real(q, value_count(value));
	double error = value_label(value, S("error")).len
			       ? value_label_number(value, S("error"))
			       : value_label_number(value, S("error%")) / 100 * mean;

	return (struct spread){ (uint64_t)runs, mean, error * error * runs * (runs - 1) };
}

static int add_numbers(struct profile *p, struct tracked *column, struct number sum, uint64_t count,
		       struct error *err)
{
	if (!slice_eq(buf_slice(&column->place), buf_slice(&p->place))) {
		TRY(put_sum(p, column, err));
		buf_set(&column->place, buf_slice(&p->place));
	}
	column->sum = number_add(column->sum, sum);
	column->summed += count;
	column->count += count;
	column->fractions |= sum.exponent < 0;
	return 0;
}

static int add_to_sum(struct profile *p, struct tracked *column, const struct value *value,
		      struct error *err)
{
	const struct quantity *q = &column->quantity;
	struct number n = q->kind == QUANTITY_RATIO ? value->number : value_count(value);

	if (value->missing || value->nested || (n.digits < 0 && q->kind == QUANTITY_COUNT))
		return 0;
	column->reported = reported_spread(value, q);
	p->reported_runs = MAX(p->reported_runs, column->reported.count);
	return add_numbers(p, column, n, 1, err);
}

/* Without repeats, cases need not be told apart. */
static void enter_sample(struct profile *p, const struct value *value)
{
	repeat_finder_place(&p->repeats, value, false);
	p->place.len = 0;
	put_text(&p->place, p->repeats.repeat_key.len ? buf_slice(&p->repeats.case_key) : S(""));
	buf_add(&p->place, buf_slice(&p->repeats.repeat_key));
}

static int add_increase(const struct value *value, void *profile, struct error *err)
{
	enter_sample(profile, value);
	return add_to_sum(profile, column_of(profile, value->metric), value, err);
}

static int add_value(const struct value *value, void *context, struct error *err)
{
	struct profile *p = context;

	if (value->starts_sample)
		enter_sample(p, value);
	if (!run_counts(p->run, value->metric))
		return 0;

	struct tracked *column = column_of(p, value->metric);

	return column->cumulative ? 0 : add_to_sum(p, column, value, err);
}

/* Whether all its rows are of one repeat, and add_to_sum() would pass over none of its numbers. */
static bool sums_by_column(const struct profile *p, const struct column_block *block)
{
	unsigned roles = 0;

	vec_each(label, &block->columns.labels)
		roles |= block->names[label->name].as_label;
	if (!block->is_whole || roles & (LABEL_LAUNCH | LABEL_NOTE) ||
	    repeat_finder_may_count(&p->repeats, block))
		return false;
	vec_each(metric, &block->columns.metrics)
		if (metric->digits.least < 0)
			return false;

	unsigned own_roles = column_block_roles(block);

	/* If the whole file is one repeat, it must also be one case. */
	return !(own_roles & LABEL_REPEAT) &&
	       !(roles & LABEL_REPEAT && (own_roles & LABEL_CASE || block->columns.jobs.ids.width));
}

/* Gives each of the block's metrics its column plus 1, or 0 if its values are not summed. */
static void route_metrics(struct profile *p, const struct column_block *block, size_t *routes)
{
	for (size_t i = 0; i < block->columns.metrics.len; i++) {
		struct metric metric = block->names[block->columns.metrics.at[i].forms.name].metric;
		struct tracked *column = run_counts(p->run, metric) ? column_of(p, metric) : NULL;

		routes[i] =
			column && !column->cumulative ? (size_t)(column - p->columns.at) + 1 : 0;
	}
}

static int add_rows(struct profile *p, struct values *values, const struct column_block *block,
		    size_t *routes, struct error *err)
{
	bool is_routed = false; /* a block without a chosen row must add no column */

	for (size_t row = 0; row < block->columns.rows; row++) {
		const struct value *sample = values_take_row(values, row);

		if (!sample)
			continue;
		if (!is_routed)
			route_metrics(p, block, routes);
		is_routed = true;
		enter_sample(p, sample);
		for (size_t i = 0; i < block->columns.metrics.len; i++)
			if (routes[i])
				TRY(add_to_sum(p, &p->columns.at[routes[i] - 1],
					       values_take_cell(values, i), err));
	}
	return 1;
}

static int add_block(struct values *values, const struct column_block *block, void *context,
		     struct error *err)
{
	struct profile *p = context;
	const struct value_columns *c = &block->columns;
	AUTO_FREE size_t *routes = xcalloc(c->metrics.len + 1, sizeof(*routes));

	if (!sums_by_column(p, block))
		return add_rows(p, values, block, routes, err);
	enter_sample(p, values_take_row(values, 0));
	route_metrics(p, block, routes);
	for (size_t i = 0; i < c->metrics.len; i++) {
		if (!routes[i])
			continue;

		struct stats stats = value_columns_stats(c, &c->metrics.at[i]);

		if (stats.count)
			TRY(add_numbers(p, &p->columns.at[routes[i] - 1], stats.sum, stats.count,
					err));
	}
	return 1;
}

static int add_quantities(struct profile *p, const struct snapshot *snapshot, const struct run *run,
			  struct error *err)
{
	p->run = run;
	repeat_finder_enter(&p->repeats, run);
	TRY(values_each(snapshot, run, add_block, add_value, p, err));
	return run_increases_each(snapshot, run, add_increase, p, err);
}

int profile_add_run(struct profile *p, const struct snapshot *snapshot, const struct run *run,
		    struct error *err)
{
	TRY(derivation_add_run(p->derivation, snapshot, run, err));
	return add_quantities(p, snapshot, run, err);
}

/* The quantities are read for the spread that perf reports with them, which no table has. */
int profile_add_grouped(struct profile *p, const struct snapshot *snapshot, const struct run *run,
			const struct sample_grouping *grouping, struct error *err)
{
	TRY(derivation_add_grouped(p->derivation, snapshot, run, grouping, err));
	return run_is_timed_table(run) ? 0 : add_quantities(p, snapshot, run, err);
}

int profile_set_group(struct profile *p, struct slice group, struct error *err)
{
	return derivation_set_group(p->derivation, group, err);
}

/* A count with modifiers is part of the one without. */
static bool is_covered(const struct profile *p, const struct tracked *column)
{
	for (size_t i = p->lasts.at[column->name]; i && column->partial;
	     i = p->columns.at[i - 1].next) {
		const struct tracked *other = &p->columns.at[i - 1];

		if (!other->partial && other->count && other->pmu == column->pmu)
			return true;
	}
	return false;
}

/* Starts a quantity's row. It has no number if its columns' units cannot be reconciled. */
static struct profile_row describe(const struct profile *p, uint32_t name, struct spread *reported)
{
	struct profile_row row = { intern_text(&p->names, name), .adds = true };
	const struct quantity *first = NULL;
	bool sound = true;

	*reported = (struct spread){ 0 };
	for (size_t i = p->lasts.at[name]; i; i = p->columns.at[i - 1].next) {
		const struct tracked *c = &p->columns.at[i - 1];
		const struct quantity *q = &c->quantity;

		if (!first)
			row.unit = buf_slice(&q->unit);
		if (!c->count || is_covered(p, c))
			continue;
		*reported = first || c->count > 1 ? (struct spread){ 0 } : c->reported;
		first = first ? first : q;
		sound &= quantities_reconcile(q, first);
		row.adds &= q->additive || c->cumulative ||
			    (q->kind == QUANTITY_OTHER && !q->unit.len && !c->fractions);
	}
	row.has_number = first && sound;
	return row;
}

/* Where perf has averaged the repeats itself, only it can tell their spread. */
static void use_report(const struct profile *p, struct estimate *e, struct spread reported)
{
	if (e->repeats.count != 1 || !p->reported_runs)
		return;
	e->repeats.count = p->reported_runs;
	e->repeats.squares = reported.count ? reported.squares : NAN;
}

/* The spread that perf reported for the one value that a figure is. */
static struct spread report_of_figure(const struct profile *p, const struct figure *figure)
{
	vec_each(c, &p->columns)
		if (c->count == 1 && c->reported.count &&
		    slice_eq(buf_slice(&c->quantity.unit), slice_of(figure->unit)) &&
		    *figure->unit &&
		    fabs(c->reported.mean - figure->value) <= 1e-12 * figure->value)
			return c->reported;
	return (struct spread){ 0 };
}

/* Goes through the sorted sums, which come by quantity, case and repeat. */
struct sum_reader {
	struct profile *profile;
	bool has_next;
	uint64_t name;
	struct slice place, record;
	struct buf case_key, repeat_key;
};

static void sum_reader_release(struct sum_reader *r)
{
	buf_release(&r->case_key);
	buf_release(&r->repeat_key);
}

static int next_sum(struct sum_reader *r, struct error *err)
{
	struct wire key = { 0 };
	int found = sorter_next(r->profile->sums, &key.in, &r->record, err);

	r->has_next = found > 0;
	r->name = r->has_next ? get_fixed(&key, sizeof(uint32_t)) : UINT64_MAX;
	r->place = key.in;
	return found;
}

struct value_sum {
	struct number sum;
	uint64_t count;
};

static int read_repeat(struct sum_reader *r, struct value_sum *out, struct error *err)
{
	*out = (struct value_sum){ 0 };
	buf_set(&r->repeat_key, r->place);
	for (uint64_t name = r->name;
	     r->name == name && slice_eq(r->place, buf_slice(&r->repeat_key));) {
		struct wire w = { r->record };

		if (!is_covered(r->profile, &r->profile->columns.at[get_uint(&w)])) {
			out->count += get_uint(&w);
			out->sum = number_add(out->sum, get_number(&w));
		}
		TRY(next_sum(r, err));
	}
	return 0;
}

/* Adds a case's values to `all`, and the average of its repeats to the row. */
static int read_case(struct sum_reader *r, struct profile_row *row, struct value_sum *all,
		     struct error *err)
{
	struct spread spreads[ESTIMATE_FORMS] = { 0 };
	struct number sum = { 0 };
	bool is_first = !all->count;

	buf_set(&r->case_key, get_text(&(struct wire){ r->place }));
	for (uint64_t name = r->name;
	     r->name == name &&
	     slice_eq(get_text(&(struct wire){ r->place }), buf_slice(&r->case_key));) {
		struct value_sum repeat;

		TRY(read_repeat(r, &repeat, err));
		if (!repeat.count)
			continue;
		spread_add(&spreads[AS_SUM], number_real(repeat.sum));
		spread_add(&spreads[AS_MEAN], number_real(repeat.sum) / (double)repeat.count);
		sum = number_add(sum, repeat.sum);
		all->count += repeat.count;
	}
	if (!spreads[AS_SUM].count)
		return 0;
	all->sum = number_add(all->sum, sum);
	if (spreads[AS_SUM].count > 1)
		sum = number_divide(sum, spreads[AS_SUM].count);
	row->forms[AS_SUM].number = number_add(row->forms[AS_SUM].number, sum);
	for (size_t i = 0; i < ESTIMATE_FORMS; i++)
		spread_sum(&row->forms[i].repeats, spreads[i]);
	if (!is_first)
		row->forms[AS_MEAN].repeats.squares = NAN;
	return 0;
}

static int read_quantity(struct sum_reader *r, uint32_t name, struct profile_row *row,
			 struct error *err)
{
	struct value_sum all = { 0 };
	struct spread reported;

	*row = describe(r->profile, name, &reported);
	while (r->name == name)
		TRY(read_case(r, row, &all, err));
	if (all.count)
		row->forms[AS_MEAN].number = number_divide(all.sum, all.count);
	for (size_t i = 0; i < ESTIMATE_FORMS; i++)
		use_report(r->profile, &row->forms[i], reported);
	return 0;
}

int profile_each(struct profile *p,
		 int (*visit)(const struct profile_row *row, void *context, struct error *err),
		 void *context, struct error *err)
{
	AUTO(sum_reader_release) struct sum_reader r = { p };
	struct profile_row row;
	struct figure figure;
	int found;

	while ((found = derivation_next(p->derivation, &figure, err)) > 0) {
		struct estimate e = { number_near(figure.value), figure.repeats };

		use_report(p, &e, report_of_figure(p, &figure));
		row = (struct profile_row){
			slice_of(figure.metric), slice_of(figure.unit), true, true, true, { e, e }
		};
		row.group = figure.labels;
		TRY(visit(&row, context, err));
	}
	TRY(found);
	vec_each(column, &p->columns)
		TRY(put_sum(p, column, err));
	TRY(next_sum(&r, err));
	for (uint32_t name = 0; name < p->lasts.len; name++) {
		TRY(read_quantity(&r, name, &row, err));
		/* Run time is a figure, as a sum would add up threads that ran side by side. */
		if (p->columns.at[p->lasts.at[name] - 1].quantity.kind != QUANTITY_ID &&
		    !slice_eq(row.metric, S("runtime")) && !column_role_of(row.metric))
			TRY(visit(&row, context, err));
	}
	return 0;
}

#include "metrics/profile.h"

#include "metrics/named_values.h"
#include <math.h>

/* A metric as a file wrote it. */
struct tracked {
	struct quantity quantity; /* its slices are not valid */
	bool partial;
	uint64_t pmu;
	struct number sum;
	uint64_t count;
	bool cumulative, fractions;
	size_t next; /* the previous column of the same quantity, plus 1 */
};

struct profile {
	struct derivation *derivation;
	struct interner metrics, names;
	VEC(struct tracked) columns;
	VEC(size_t) lasts; /* for each name, its last column plus 1 */
	VEC(struct figure) figures;
	struct buf key;
};

struct profile *profile_new(void)
{
	struct profile *p = NEW(struct profile);

	p->derivation = derivation_new(DERIVED_WHOLE);
	return p;
}

void profile_free(struct profile *p)
{
	derivation_free(p->derivation);
	intern_release(&p->metrics);
	intern_release(&p->names);
	vec_each(column, &p->columns)
		quantity_release(&column->quantity);
	vec_release(&p->columns);
	vec_release(&p->lasts);
	vec_release(&p->figures);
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
	column.next = p->lasts.at[name];
	vec_push(&p->columns, column);
	p->lasts.at[name] = p->columns.len;
	return vec_last(&p->columns);
}

static int add_to_sum(const struct value *value, void *context, UNUSED struct error *err)
{
	struct tracked *column = column_of(context, value->metric);
	struct number n = value->number;

	if (!value->missing && !value_is_nested(value) &&
	    (n.digits >= 0 || column->quantity.kind != QUANTITY_COUNT)) {
		column->sum = number_add(column->sum, n);
		column->count++;
		column->fractions |= n.exponent < 0;
	}
	return 0;
}

static int profile_add(struct profile *p, const struct value *value, struct error *err)
{
	if (!column_of(p, value->metric)->cumulative)
		TRY(add_to_sum(value, p, err));
	return derivation_add(p->derivation, value, err);
}

int profile_add_run(struct profile *p, const struct snapshot *snapshot, const struct run *run,
		    struct error *err)
{
	AUTO(values_close_p) struct values *values = values_open(snapshot, run);
	const struct value *value;
	int found;

	while ((found = values_next(values, &value, err)) > 0)
		if (run_counts(run, value->metric))
			TRY(profile_add(p, value, err));
	return found < 0 ? found : run_increases_each(snapshot, run, add_to_sum, p, err);
}

struct total {
	const struct quantity *quantity; /* NULL if there is none */
	struct number sum;
	uint64_t count; /* 0 also if its units cannot be reconciled */
	bool adds;
};

/* A count with modifiers is part of the one without. */
static bool is_covered(const struct profile *p, size_t last, const struct tracked *column)
{
	for (size_t i = last; i && column->partial; i = p->columns.at[i - 1].next) {
		const struct tracked *other = &p->columns.at[i - 1];

		if (!other->partial && other->count && other->pmu == column->pmu)
			return true;
	}
	return false;
}

static struct total total_of(const struct profile *p, struct slice name)
{
	uint32_t id = intern_find(&p->names, name);
	size_t last = id == INTERN_NONE ? 0 : p->lasts.at[id];
	struct total total = { .adds = true };
	bool sound = true;

	for (size_t i = last; i; i = p->columns.at[i - 1].next) {
		const struct tracked *c = &p->columns.at[i - 1];
		const struct quantity *q = &c->quantity;

		if (!total.count)
			total.quantity = q;
		if (!c->count || is_covered(p, last, c))
			continue;
		sound &= quantities_reconcile(q, total.quantity);
		total.sum = number_add(total.sum, quantity_in_base(q, c->sum));
		total.count += c->count;
		total.adds &= q->additive || c->cumulative ||
			      (q->kind == QUANTITY_OTHER && !q->unit.len && !c->fractions);
	}
	total.count = sound ? total.count : 0;
	return total;
}

struct profile_walk {
	struct profile *profiles[2];
	int (*visit)(const struct comparison *row, void *context, struct error *err);
	void *context;
	struct buf texts[2];
};

static void walk_release(struct profile_walk *w)
{
	buf_release(&w->texts[0]);
	buf_release(&w->texts[1]);
}

static const struct figure *figure_named(const struct profile *p, struct slice metric)
{
	vec_each(figure, &p->figures)
		if (slice_eq(slice_of(figure->metric), metric))
			return figure;
	return NULL;
}

static int compare_figure(struct profile_walk *w, const struct figure *figure, struct error *err)
{
	struct comparison row = { slice_of(figure->metric), slice_of(figure->unit) };

	for (size_t i = 0; i < 2; i++) {
		const struct figure *side = figure_named(w->profiles[i], row.metric);

		w->texts[i].len = 0;
		if (side)
			figure_print(&w->texts[i], side->value);
		row.sides[i].text = buf_slice(&w->texts[i]);
		row.sides[i].real = side ? side->value : NAN;
	}
	return w->visit(&row, w->context, err);
}

static int visit_totals(struct profile_walk *w, struct slice name, const struct total totals[2],
			struct error *err)
{
	static const struct quantity plain = { .scale = { 1, 0 } };
	const struct quantity *q = totals[totals[1].count || !totals[0].quantity].quantity;
	struct comparison row = { name, q ? buf_slice(&q->unit) : S("") };

	for (size_t i = 0; i < 2; i++) {
		struct number n = totals[i].sum;

		w->texts[i].len = 0;
		if (totals[i].count && !(totals[0].adds && totals[1].adds))
			n = number_divide(n, totals[i].count);
		if (totals[i].count)
			number_print(&w->texts[i], number_trim(n));
		row.sides[i].text = buf_slice(&w->texts[i]);
		row.sides[i].real = totals[i].count ? quantity_real(&plain, n) : NAN;
	}
	return w->visit(&row, w->context, err);
}

static int compare_quantity(struct profile_walk *w, struct slice name, struct error *err)
{
	const struct total none = { .adds = true };
	struct total both[] = { total_of(w->profiles[0], name), total_of(w->profiles[1], name) };
	const struct quantity *q = both[0].quantity ? both[0].quantity : both[1].quantity;

	/* Run time is a figure, as a plain sum would add up threads that ran side by side. */
	if (!q || q->kind == QUANTITY_ID || slice_eq(name, S("runtime")) ||
	    figure_named(w->profiles[0], name) || figure_named(w->profiles[1], name))
		return 0;
	if (!both[0].count || !both[1].count ||
	    quantities_reconcile(both[0].quantity, both[1].quantity))
		return visit_totals(w, name, both, err);
	TRY(visit_totals(w, name, (struct total[]){ both[0], none }, err));
	return visit_totals(w, name, (struct total[]){ none, both[1] }, err);
}

static int read_figures(struct profile *p, struct error *err)
{
	struct figure figure;
	int found;

	while ((found = derivation_next(p->derivation, &figure, err)) > 0)
		vec_push(&p->figures, figure);
	return found;
}

int profiles_compare(struct profile *a, struct profile *b,
		     int (*visit)(const struct comparison *row, void *context, struct error *err),
		     void *context, struct error *err)
{
	AUTO(walk_release) struct profile_walk w = { { a, b }, visit, context };

	TRY(read_figures(a, err));
	TRY(read_figures(b, err));
	vec_each(figure, &a->figures)
		TRY(compare_figure(&w, figure, err));
	vec_each(figure, &b->figures)
		if (!figure_named(a, slice_of(figure->metric)))
			TRY(compare_figure(&w, figure, err));
	for (uint32_t i = 0; i < intern_count(&a->names); i++)
		TRY(compare_quantity(&w, intern_text(&a->names, i), err));
	for (uint32_t i = 0; i < intern_count(&b->names); i++)
		if (intern_find(&a->names, intern_text(&b->names, i)) == INTERN_NONE)
			TRY(compare_quantity(&w, intern_text(&b->names, i), err));
	return 0;
}

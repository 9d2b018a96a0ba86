#include "fs/views/metrics/table.h"

#include <math.h>

#include "fs/views/metrics/metrics.h"
#include "metrics/model/plan.h"
#include "metrics/samples.h"

struct wide_column {
	bool shown, divided;
	struct quantity quantity;
	const struct sample_value *value; /* in the row in hand, or NULL */
};

struct wide_table {
	VEC(struct wide_column) columns; /* one for each of the run's metrics */
	VEC(size_t) cycles;              /* those that count cycles */
};

static void table_release(struct wide_table *t)
{
	vec_each(column, &t->columns)
		quantity_release(&column->quantity);
	vec_release(&t->columns);
	vec_release(&t->cycles);
}

/* MuMMI's nruntime is per cycle as it stands. */
static bool is_divided(const struct quantity *q)
{
	return quantity_is_counter(q) ||
	       (q->kind == QUANTITY_TIME && !quantity_is_named(q, "nruntime"));
}

static void list_columns(struct wide_table *t, const struct run *run, bool per_cycle)
{
	for (size_t i = 0; i < run->stats.len; i++) {
		struct wide_column column = { .shown = run_counts(run, run_metric(run, i)) };

		if (per_cycle && column.shown) {
			catalogue_identify(run_metric(run, i), &column.quantity);
			column.divided = is_divided(&column.quantity);
			column.quantity.scale = (struct number){ 1, 0 };
			if (quantity_is_named(&column.quantity, "cycles"))
				vec_push(&t->cycles, i);
		}
		vec_push(&t->columns, column);
	}
}

/* A name that is taken gains its unit, or else its column's number. */
static void put_heading(struct buf *out, struct interner *taken, struct metric metric)
{
	uint32_t count = intern_count(taken);
	AUTO_BUF name = { 0 };

	buf_add(&name, metric.name);
	if (metric.unit.len && intern_find(taken, metric.name) != INTERN_NONE)
		buf_printf(&name, " [%.*s]", FMT(metric.unit));
	while (intern(taken, buf_slice(&name)) != count)
		buf_printf(&name, "#%u", count + 1);
	put_text_cell(out, buf_slice(&name));
}

static void put_header(struct buf *out, const struct wide_table *t, const struct run *run,
		       const struct sample_columns *has)
{
	AUTO(intern_release) struct interner taken = { 0 };

	if (has->time)
		put_heading(out, &taken, (struct metric){ S("time") });
	if (has->host)
		put_heading(out, &taken, (struct metric){ S("host") });
	if (has->job)
		put_heading(out, &taken, (struct metric){ S("job") });
	for (uint32_t i = 0; i < intern_count(&has->labels); i++)
		put_heading(out, &taken, (struct metric){ intern_text(&has->labels, i) });
	for (size_t i = 0; i < t->columns.len; i++)
		if (t->columns.at[i].shown)
			put_heading(out, &taken, run_metric(run, i));
	if (intern_count(&taken))
		end_row(out);
}

static double real_of(const struct wide_column *c)
{
	return c->value && c->value->number.digits >= 0
		       ? quantity_real(&c->quantity, c->value->number)
		       : NAN;
}

/* The cycles of the column's own PMU and modifiers, or else those of all the PMUs together. */
static double cycles_for(const struct wide_table *t, const struct wide_column *column)
{
	const struct quantity *first = NULL;
	double sum = 0;

	vec_each(index, &t->cycles) {
		const struct wide_column *c = &t->columns.at[*index];
		const struct quantity *q = &c->quantity;

		if (slice_eq(q->pmu, column->quantity.pmu) &&
		    slice_eq(q->modifiers, column->quantity.modifiers) && (c->value || q->pmu.len))
			return real_of(c);
		if (!c->value || (first && (!slice_eq(q->modifiers, first->modifiers) ||
					    slice_eq(q->pmu, first->pmu))))
			continue;
		first = first ? first : q;
		sum += real_of(c);
	}
	return sum;
}

static void put_value(struct buf *out, const struct wide_table *t, const struct wide_column *column)
{
	double cycles = column->divided ? cycles_for(t, column) : 0;

	if (column->value && !column->divided)
		number_print(out, column->value->number);
	else if (cycles > 0 && isfinite(real_of(column) / cycles))
		buf_printf(out, "%.15g", real_of(column) / cycles);
	else
		buf_adds(out, "NA");
	buf_addc(out, '\t');
}

static void put_row(struct buf *out, struct wide_table *t, const struct sample_columns *has,
		    const struct sample_row *row)
{
	if (has->time)
		put_time_cell(out, row->time);
	if (has->host)
		put_text_cell(out, buf_slice(&row->host.text));
	if (has->job)
		put_text_cell(out, buf_slice(&row->job.text));
	for (uint32_t i = 0; i < intern_count(&has->labels); i++)
		put_text_cell(out, buf_slice(&row->labels[i].text));
	for (size_t i = 0; i < t->columns.len; i++)
		t->columns.at[i].value = NULL;
	vec_each(value, &row->values)
		if (!value->missing && value->metric < t->columns.len)
			t->columns.at[value->metric].value = value;
	vec_each(column, &t->columns)
		if (column->shown)
			put_value(out, t, column);
	end_row(out);
}

static int table_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct run *run = node_run(node);
	bool per_cycle = node->type == &run_per_cycle_file;
	AUTO(samples_close_p) struct samples *samples = NULL;
	AUTO(table_release) struct wide_table table = { 0 };
	const struct sample_row *row;
	int found;

	TRY(samples_open(node->snapshot, run, per_cycle ? SAMPLES_INCREASES : SAMPLES_AS_WRITTEN,
			 &samples, err));
	list_columns(&table, run, per_cycle);
	put_header(rendering_text(rendering), &table, run, samples_columns(samples));
	while ((found = samples_next(samples, &row, err)) > 0) {
		put_row(rendering_text(rendering), &table, samples_columns(samples), row);
		TRY(rendering_drain(rendering, err));
	}
	return found;
}

const struct node_type run_table_file = { .kind = NODE_FILE, .render = table_render };
const struct node_type run_per_cycle_file = { .kind = NODE_FILE, .render = table_render };

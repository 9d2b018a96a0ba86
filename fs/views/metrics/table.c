#include "fs/views/metrics/table.h"

#include <math.h>

#include "fs/views/metrics/table_sizes.h"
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
	double quotient = cycles > 0 ? real_of(column) / cycles : NAN;

	if (column->value && !column->divided)
		number_print(out, column->value->number);
	else if (isfinite(quotient))
		quotient_print(out, quotient);
	else
		buf_adds(out, "NA");
	buf_addc(out, '\t');
}

static void put_place_cells(struct buf *out, const struct sample_columns *has,
			    const struct sample *sample)
{
	if (has->time)
		put_time_cell(out, sample->time);
	if (has->host)
		put_text_cell(out, sample->host);
	if (has->job)
		put_text_cell(out, sample->job);
}

static void put_row(struct buf *out, struct wide_table *t, const struct sample_columns *has,
		    const struct sample_row *row)
{
	put_place_cells(out, has,
			&(struct sample){ .time = row->time,
					  .host = buf_slice(&row->host.text),
					  .job = buf_slice(&row->job.text) });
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

/* The size of a table all of whose rows have the same cells. */
struct table_measure {
	const struct run *run;
	struct wide_table table;
	struct sample_columns has; /* as in the first block, which the others must agree with */
	struct buf listed, text;
	bool is_per_cycle;
	VEC(double) cycles;
};

static void measure_release(struct table_measure *m)
{
	table_release(&m->table);
	intern_release(&m->has.labels);
	buf_release(&m->listed);
	buf_release(&m->text);
	vec_release(&m->cycles);
}

static bool has_texts(const struct value_columns *c, const struct packed_texts *column)
{
	return column->count > 1 || c->texts.at[column->first].len;
}

/* Whether the block has the run's metrics in their order, and the table's other columns. */
static bool fits_header(struct table_measure *m, const struct column_block *block, uint64_t *size)
{
	const struct value_columns *c = &block->columns;
	bool has_time = value_columns_have_times(c);
	bool is_first = !m->listed.len;
	bool fits = c->metrics.len == m->run->stats.len;

	for (size_t i = 0; fits && i < c->metrics.len; i++) {
		struct metric metric = block->names[c->metrics.at[i].forms.name].metric;

		m->text.len = 0;
		put_metric(&m->text, metric);
		fits = intern_find(&m->run->metrics, buf_slice(&m->text)) == i &&
		       !(m->is_per_cycle && metric.flags & METRIC_CUMULATIVE);
	}
	for (size_t i = 0; fits && i < c->labels.len; i++) {
		const struct block_name *name = &block->names[c->labels.at[i].name];

		fits = intern(&m->has.labels, name->metric.name) == i &&
		       !(name->as_label & LABEL_NOTE);
	}
	if (is_first) {
		m->has = (struct sample_columns){ has_time, has_texts(c, &c->hosts),
						  has_texts(c, &c->jobs), m->has.labels };
		buf_set(&m->listed, block->listed);
		m->text.len = 0;
		put_header(&m->text, &m->table, m->run, &m->has);
		*size += m->text.len;
	}
	return fits && slice_eq(buf_slice(&m->listed), block->listed) &&
	       c->labels.len == intern_count(&m->has.labels) && (m->has.time || !has_time) &&
	       (m->has.host || !has_texts(c, &c->hosts)) && (m->has.job || !has_texts(c, &c->jobs));
}

/* As real_of() gives it. */
static double real_at(const struct value_columns *c, const struct packed_numbers *column,
		      size_t row)
{
	struct slice form = packed_text(c, &column->forms, row);
	int64_t digits = packed_at(&column->digits, row);

	if (form_is_missing(form) || digits < 0)
		return NAN;
	return digits && form_exponent(form) ? real_times_power((double)digits, form_exponent(form))
					     : (double)digits;
}

static uint64_t quotients_bytes(const struct table_measure *m, const struct value_columns *c,
				const struct packed_numbers *column)
{
	uint64_t bytes = 0;

	for (size_t row = 0; row < c->rows; row++) {
		double quotient = real_at(c, column, row) / m->cycles.at[row];

		bytes += m->cycles.at[row] > 0 && isfinite(quotient) ? quotient_text_bytes(quotient)
								     : strlen("NA");
	}
	return bytes;
}

static bool measure_block(void *context, UNUSED struct values *values,
			  const struct column_block *block, uint64_t *size)
{
	struct table_measure *m = context;
	const struct value_columns *c = &block->columns;

	if (!fits_header(m, block, size) || m->table.cycles.len > 1)
		return false;
	m->cycles.len = 0;
	for (size_t row = 0; row < c->rows; row++) {
		struct sample sample = value_columns_sample(c, row);

		m->text.len = 0;
		put_place_cells(&m->text, &m->has, &sample);
		vec_each(label, &c->labels)
			put_text_cell(&m->text, packed_text(c, label, row));
		*size += m->text.len + c->metrics.len;
		vec_push(&m->cycles, m->table.cycles.len
					     ? real_at(c, &c->metrics.at[*m->table.cycles.at], row)
					     : 0);
	}
	for (size_t i = 0; i < c->metrics.len; i++)
		*size += m->table.columns.at[i].divided ? quotients_bytes(m, c, &c->metrics.at[i])
							: column_text_bytes(c, &c->metrics.at[i]);
	return true;
}

static int table_open(const struct node *node, struct content **out, struct error *err)
{
	AUTO(measure_release)
	struct table_measure m = { node_run(node),
				   .is_per_cycle = node->type == &run_per_cycle_file };

	list_columns(&m.table, m.run, m.is_per_cycle);
	return open_measured(node, measure_block, &m, 0, out, err);
}

const struct node_type run_table_file = { NODE_FILE, .render = table_render, .open = table_open };
const struct node_type run_per_cycle_file = { NODE_FILE, .render = table_render,
					      .open = table_open };

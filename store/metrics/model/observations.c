/* The spool holds cells. The last of each row has its number. */
#include "metrics/model/observations.h"

#include <math.h>

#include "base/cancel.h"
#include "metrics/samples.h"

enum { BLOCK_CELLS = 4096, MOST_TEXT_BYTES = 16 << 20 };

struct observed_cell {
	size_t column; /* NO_COLUMN ends a row */
	double value;
};

/* Where one of a run's metrics goes. */
struct route {
	size_t column;
	struct quantity quantity;
};

struct observation_collector {
	struct observations *out;
	const struct snapshot *snapshot;
	const struct model_plan *plan;
	VEC(struct route) routes;
	VEC(size_t) label_routes; /* for each of the run's labels, its column or NO_COLUMN */
	const char *run_name;
	VEC(struct observed_cell) cells; /* of the row in hand */
	size_t *place;                   /* for each column, 1 + its index in `cells`, or 0 */
};

void observations_release(struct observations *o)
{
	spool_release(&o->spool);
	intern_release(&o->texts);
}

static void clear_routes(struct observation_collector *g)
{
	vec_each(route, &g->routes)
		quantity_release(&route->quantity);
	g->routes.len = 0;
}

static void gathering_release(struct observation_collector *g)
{
	clear_routes(g);
	vec_release(&g->routes);
	vec_release(&g->label_routes);
	vec_release(&g->cells);
	free(g->place);
}

static bool is_part(const struct quantity *q)
{
	return q->additive && (q->pmu.len || quantity_is_partial(q));
}

static bool is_gathered(const struct plan_column *column)
{
	return column->role || plan_column_groups(column);
}

/* Parts, such as cycles:u and cycles:k, are added, unless the run also has the whole. */
static bool find_routes(struct observation_collector *g, const struct run *run)
{
	AUTO_FREE bool *whole = xcalloc(g->plan->columns.len, sizeof(bool));
	bool has_target = false;

	clear_routes(g);
	for (size_t i = 0; i < run->stats.len; i++) {
		struct route route = { 0 };

		catalogue_identify(run_metric(run, i), &route.quantity);
		route.column = plan_column_of(g->plan, run_metric(run, i), &route.quantity);
		if (route.column != NO_COLUMN &&
		    (!is_gathered(&g->plan->columns.at[route.column]) ||
		     !run_counts(run, run_metric(run, i))))
			route.column = NO_COLUMN;
		if (route.column != NO_COLUMN && !is_part(&route.quantity))
			whole[route.column] = true;
		if (g->plan->run)
			route.quantity.scale = (struct number){ 1, 0 };
		has_target |= route.column == g->plan->target;
		vec_push(&g->routes, route);
	}
	vec_each(route, &g->routes)
		if (route->column != NO_COLUMN && is_part(&route->quantity) && whole[route->column])
			route->column = NO_COLUMN;
	return has_target;
}

static void add_value(struct observation_collector *g, const struct route *route,
		      struct number number)
{
	const struct plan_column *column = &g->plan->columns.at[route->column];
	double value = quantity_real(&route->quantity, number);
	size_t *place = &g->place[route->column];

	if (!isfinite(value) || (value < 0 && column->kind == QUANTITY_COUNT) ||
	    (value <= 0 && column->role == ROLE_FREQUENCY))
		value = NAN;
	if (!*place) {
		vec_push(&g->cells, (struct observed_cell){ route->column, value });
		*place = g->cells.len;
	} else if (is_part(&route->quantity)) {
		g->cells.at[*place - 1].value += value;
	}
}

static void add_label(struct observation_collector *g, size_t column, struct slice text)
{
	struct interner *texts = &g->out->texts;

	if (column == NO_COLUMN || !text.len || g->place[column])
		return;

	double value = label_number(text);

	if (g->plan->columns.at[column].is_text) {
		uint32_t id = texts->text.len < MOST_TEXT_BYTES ? intern(texts, text)
								: intern_find(texts, text);

		value = id == INTERN_NONE ? NAN : id;
	} else if (value <= 0 && g->plan->columns.at[column].role == ROLE_FREQUENCY) {
		value = NAN;
	}
	vec_push(&g->cells, (struct observed_cell){ column, value });
	g->place[column] = g->cells.len;
}

static void add_labels(struct observation_collector *g, const struct sample_row *row)
{
	if (!g->plan->run)
		add_label(g, plan_label_column(g->plan, S("run")), slice_of(g->run_name));
	for (size_t i = 0; i < g->label_routes.len; i++)
		add_label(g, g->label_routes.at[i], buf_slice(&row->labels[i].text));
	add_label(g, plan_label_column(g->plan, S("host")), buf_slice(&row->host.text));
	add_label(g, plan_label_column(g->plan, S("job")), buf_slice(&row->job.text));
}

static void put_cells(struct observations *o, const struct observed_cell *cells, size_t count)
{
	buf_add(&o->spool.tail, (struct slice){ (const char *)cells, count * sizeof(*cells) });
}

static int add_row(struct observation_collector *g, const struct sample_row *row, struct error *err)
{
	struct observations *o = g->out;
	bool counted = g->plan->run;

	vec_each(cell, &g->cells)
		g->place[cell->column] = 0;
	g->cells.len = 0;
	vec_each(value, &row->values) {
		const struct route *route = &g->routes.at[value->metric];

		counted |= route->column == g->plan->target;
		if (route->column != NO_COLUMN && !value->missing)
			add_value(g, route, value->number);
	}
	o->rows += counted;

	size_t target = g->place[g->plan->target];
	struct observed_cell end = { NO_COLUMN, (double)o->rows };

	if (!target || isnan(g->cells.at[target - 1].value))
		return 0;
	o->held_out += is_held_out(o->rows);
	o->training += !is_held_out(o->rows);
	add_labels(g, row);
	put_cells(o, g->cells.at, g->cells.len);
	put_cells(o, &end, 1);
	return spool_drain(&o->spool, err);
}

static int add_run(const struct run *run, void *context, struct error *err)
{
	struct observation_collector *g = context;
	AUTO(samples_close_p) struct samples *samples = NULL;
	const struct sample_row *row;
	int found;

	if (!find_routes(g, run))
		return cancel_check(err);
	g->out->runs++;
	TRY(samples_open(g->snapshot, run, SAMPLES_INCREASES, &samples, err));

	const struct interner *labels = &samples_columns(samples)->labels;

	g->run_name = run->name;
	g->label_routes.len = 0;
	for (uint32_t i = 0; i < intern_count(labels); i++)
		vec_push(&g->label_routes, plan_label_column(g->plan, intern_text(labels, i)));
	while ((found = samples_next(samples, &row, err)) > 0)
		TRY(add_row(g, row, err));
	return found;
}

int observations_gather(struct observations *o, const struct snapshot *snapshot,
			const struct model_plan *plan, struct error *err)
{
	AUTO(gathering_release) struct observation_collector g = { o, snapshot, plan };

	o->columns = plan->columns.len;
	g.place = xcalloc(o->columns, sizeof(size_t));
	/* By name, so that the order of ingest does not decide which rows are held out. */
	return plan_runs_each(plan, snapshot, add_run, &g, err);
}

int observations_add(struct observations *o, uint64_t row, const double *values, struct error *err)
{
	for (size_t i = 0; i < o->columns; i++)
		if (!isnan(values[i]))
			put_cells(o, &(struct observed_cell){ i, values[i] }, 1);
	put_cells(o, &(struct observed_cell){ NO_COLUMN, (double)row }, 1);
	return spool_drain(&o->spool, err);
}

static void forget(double *values, size_t count)
{
	for (size_t i = 0; i < count; i++)
		values[i] = NAN;
}

int observations_each(const struct observations *o, observe_fn *visit, void *context,
		      struct error *err)
{
	AUTO_FREE struct observed_cell *block = xcalloc(BLOCK_CELLS, sizeof(struct observed_cell));
	AUTO_FREE double *values = xcalloc(o->columns, sizeof(double));
	uint64_t total = spool_size(&o->spool) / sizeof(struct observed_cell);

	forget(values, o->columns);
	for (uint64_t at = 0; at < total; at += BLOCK_CELLS) {
		size_t count = MIN(BLOCK_CELLS, total - at);

		TRY(cancel_check(err));
		TRY(spool_read(&o->spool, at * sizeof(*block), block, count * sizeof(*block), err));
		for (size_t i = 0; i < count; i++) {
			if (block[i].column != NO_COLUMN) {
				values[block[i].column] = block[i].value;
				continue;
			}
			TRY(visit((uint64_t)block[i].value, values, context, err));
			forget(values, o->columns);
		}
	}
	return 0;
}

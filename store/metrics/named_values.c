#include "metrics/named_values.h"

#include "base/sorter.h"
#include "metrics/pmu_shares.h"

struct value_walk {
	const struct named_run *run;
	value_visitor *visit;
	void *context;
	struct sorter *readings; /* of cumulative counters, by series and time */
	VEC(struct sample_label) labels;
	struct buf key, record, source;
};

static void walk_release(struct value_walk *w)
{
	if (w->readings)
		sorter_free(w->readings);
	vec_release(&w->labels);
	buf_release(&w->key);
	buf_release(&w->record);
	buf_release(&w->source);
}

bool label_tells_series(struct slice name)
{
	return !slice_eq(name, S("interval")) && !slice_eq(name, S("block")) &&
	       !slice_eq(name, S("running"));
}

static const struct named_metric *named_as(const struct named_run *run, const struct metric *metric)
{
	vec_each(named, &run->metrics)
		if (slice_eq(named->metric.name, metric->name) &&
		    named->metric.flags == metric->flags &&
		    slice_eq(named->metric.unit, metric->unit))
			return named;
	return NULL;
}

/* The value's labels must be w->labels. */
static int deliver(struct value_walk *w, const struct named_metric *named, struct value value,
		   struct error *err)
{
	const struct quantity *q = &named->quantity;

	if (q->pmu.len)
		vec_push(&w->labels, (struct sample_label){ S("pmu"), q->pmu });
	if (q->modifiers.len)
		vec_push(&w->labels, (struct sample_label){ S("modifiers"), q->modifiers });
	size_t shown = w->labels.len;

	for (size_t i = 0; i < value.note_count; i++)
		vec_push(&w->labels, value.labels[value.label_count + i]);
	value.labels = w->labels.at;
	value.label_count = shown;
	value.starts_sample = true;
	value.metric =
		(struct metric){ named->metric.name, buf_slice(&q->unit), named->metric.flags };
	if (!value.missing)
		value.number = quantity_in_base(q, q->kind == QUANTITY_RATIO ? value.number
									     : value_count(&value));
	return w->visit(&value, w->context, err);
}

static void put_reading(struct buf *out, const struct value *value)
{
	put_uint(out, value->missing);
	put_number(out, value->number);
	put_text(out, value->reason);
	put_text(out, slice_of(value->source));
	put_uint(out, value->sample.number);
	put_uint(out, value->sample.line);
	put_int(out, value->sample.time);
	put_text(out, value->sample.host);
	put_text(out, value->sample.job);
	for (size_t i = 0; i < value->label_count; i++) {
		put_text(out, value->labels[i].name);
		put_text(out, value->labels[i].text);
	}
}

static struct value get_reading(struct value_walk *w, struct wire *in)
{
	struct value value = { .missing = get_uint(in), .share = 1 };

	value.number = get_number(in);
	value.reason = get_text(in);
	buf_set(&w->source, get_text(in));
	value.source = buf_string(&w->source);
	value.sample.number = get_uint(in);
	value.sample.line = get_uint(in);
	value.sample.time = get_int(in);
	value.sample.host = get_text(in);
	value.sample.job = get_text(in);
	for (w->labels.len = 0; in->in.len;) {
		struct slice name = get_text(in);

		vec_push(&w->labels, (struct sample_label){ name, get_text(in) });
	}
	return value;
}

/* A key is the metric's index, the rest of the series, and the time. */
static int keep_reading(struct value_walk *w, const struct named_metric *named,
			const struct value *value, struct error *err)
{
	w->record.len = w->key.len = 0;
	put_metric(&w->record, named->metric);
	put_text(&w->record, value->sample.host);
	for (size_t i = 0; i < value->label_count; i++) {
		if (label_tells_series(value->labels[i].name)) {
			put_text(&w->record, value->labels[i].name);
			put_text(&w->record, value->labels[i].text);
		}
	}
	put_uint(&w->key, (uint64_t)(named - w->run->metrics.at));
	put_text(&w->key, buf_slice(&w->record));
	put_fixed(&w->key, (uint64_t)value->sample.time ^ (uint64_t)INT64_MIN, sizeof(int64_t));
	w->record.len = 0;
	put_reading(&w->record, value);
	if (!w->readings)
		w->readings = sorter_new(SORTER_MEMORY);
	return sorter_add(w->readings, buf_slice(&w->key), buf_slice(&w->record), err);
}

static struct slice series_of(struct slice key)
{
	struct wire in = { key };

	get_uint(&in);
	return get_text(&in);
}

/* Turns a reading into its increase since `*latest`, if there was one, and puts it there. */
static void take_increase(struct value *value, struct number *latest, bool follows)
{
	struct number less = { -latest->digits, latest->exponent };

	*latest = value->number;
	value->number = number_add(value->number, less);
	value->missing = !follows || value->number.digits < 0;
	if (value->missing)
		value->reason = follows ? S("counter went down") : S("first reading");
}

/* The readings with which a run's series were left by other runs. */
struct earlier {
	struct interner series;
	VEC(struct number) readings;
};

static void earlier_release(struct earlier *e)
{
	intern_release(&e->series);
	vec_release(&e->readings);
}

static void earlier_read(struct earlier *e, struct slice text)
{
	for (struct wire in = { text }; in.in.len;) {
		intern(&e->series, get_text(&in));
		vec_push(&e->readings, get_number(&in));
	}
}

static bool earlier_find(const struct earlier *e, struct slice key, struct number *out)
{
	uint32_t id = e->readings.len ? intern_find(&e->series, series_of(key)) : INTERN_NONE;

	if (id != INTERN_NONE)
		*out = e->readings.at[id];
	return id != INTERN_NONE;
}

static int deliver_increases(struct value_walk *w, struct error *err)
{
	AUTO(earlier_release) struct earlier earlier = { 0 };
	struct number latest = { 0 };
	int64_t latest_time = TIME_NONE;
	struct slice key;
	struct slice record;
	int found;

	earlier_read(&earlier, w->run->earlier);
	w->key.len = 0; /* the series of `latest` */
	while ((found = sorter_next(w->readings, &key, &record, err)) > 0) {
		struct slice series = slice_head(key, key.len - sizeof(int64_t));
		struct value value = get_reading(w, &(struct wire){ record });

		if (!value.missing) {
			bool follows = slice_eq(series, buf_slice(&w->key))
					       ? choice_spans(w->run->choice, latest_time,
							      value.sample.time)
					       : earlier_find(&earlier, key, &latest);

			latest_time = value.sample.time;
			take_increase(&value, &latest, follows);
			buf_set(&w->key, series);
		}
		TRY(deliver(w, &w->run->metrics.at[get_uint(&(struct wire){ key })], value, err));
	}
	return found;
}

/* Keeps the reading of a cumulative counter, and delivers any other value if anyone visits. */
static int take_value(struct value_walk *w, const struct named_metric *named,
		      const struct value *value, struct error *err)
{
	if (named->metric.flags & METRIC_CUMULATIVE)
		return keep_reading(w, named, value, err);
	w->labels.len = 0;
	for (size_t i = 0; i < value->label_count; i++)
		vec_push(&w->labels, value->labels[i]);
	return w->visit ? deliver(w, named, *value, err) : 0;
}

/* Reads only the columns that are the metric's. */
static int take_block(struct values *values, const struct column_block *block, void *context,
		      struct error *err)
{
	struct value_walk *w = context;
	AUTO_FREE VEC(struct wanted_column {
		size_t index;
		const struct named_metric *named;
	}) wanted = { 0 };

	vec_each(column, &block->columns.metrics) {
		const struct named_metric *named =
			named_as(w->run, &block->names[column->forms.name].metric);
		bool is_plain =
			named && block->is_whole && !(named->metric.flags & METRIC_CUMULATIVE);
		int taken = is_plain && w->visit && w->run->take_column
				    ? w->run->take_column(block, column, &named->quantity,
							  w->context, err)
				    : 0;

		TRY(taken);
		if (named && !taken)
			vec_push(&wanted,
				 (struct wanted_column){
					 (size_t)(column - block->columns.metrics.at), named });
	}
	for (size_t row = 0; wanted.len && row < block->columns.rows; row++)
		if (values_take_row(values, row))
			vec_each(column, &wanted)
				TRY(take_value(w, column->named,
					       values_take_cell(values, column->index), err));
	return 1;
}

static int take_any_value(const struct value *value, void *context, struct error *err)
{
	struct value_walk *w = context;
	const struct named_metric *named = named_as(w->run, &value->metric);

	return named ? take_value(w, named, value, err) : 0;
}

static int gather(struct value_walk *w, const struct snapshot *snapshot, const struct run *whole,
		  struct error *err)
{
	return values_each(snapshot, whole, take_block, take_any_value, w, err);
}

static int gather_named(struct value_walk *w, const struct snapshot *snapshot, struct error *err)
{
	AUTO_RUN whole = { 0 };

	if (w->run->loaded)
		return gather(w, snapshot, w->run->loaded, err);
	TRY(run_named(snapshot, w->run->name, &whole, err));
	run_choose(&whole, w->run->choice);
	return gather(w, snapshot, &whole, err);
}

int named_values_each(const struct snapshot *snapshot, const struct named_run *run,
		      value_visitor *visit, void *context, struct error *err)
{
	AUTO(walk_release) struct value_walk w = { run, visit, context };

	if (run->derived)
		return derived_values_each(snapshot, run->loaded, run->derived, run->key, visit,
					   context, err);
	TRY(gather_named(&w, snapshot, err));
	return w.readings ? deliver_increases(&w, err) : 0;
}

int run_increases_each(const struct snapshot *snapshot, const struct run *run, value_visitor *visit,
		       void *context, struct error *err)
{
	AUTO(named_run_release) struct named_run rising = { .choice = run->choice };
	AUTO(walk_release) struct value_walk w = { &rising, NULL, context };

	for (size_t i = 0; i < run->stats.len; i++) {
		struct named_metric named = { run_metric(run, i), { .scale = { 1, 0 } } };

		if (!(named.metric.flags & METRIC_CUMULATIVE) || !run_counts(run, named.metric))
			continue;
		buf_set(&named.quantity.unit, named.metric.unit);
		vec_push(&rising.metrics, named);
	}
	if (rising.metrics.len)
		TRY(gather(&w, snapshot, run, err));
	w.visit = visit;
	return w.readings ? deliver_increases(&w, err) : 0;
}

int named_spans_each(const struct snapshot *snapshot, const struct named_run *run,
		     series_span_visitor *visit, void *context, struct error *err)
{
	AUTO(walk_release) struct value_walk w = { run };
	AUTO_BUF series = { 0 };
	struct series_span span = { 0 };
	struct slice key;
	struct slice record;
	int found = 0;

	TRY(gather_named(&w, snapshot, err));
	while (w.readings && (found = sorter_next(w.readings, &key, &record, err)) > 0) {
		struct value value = get_reading(&w, &(struct wire){ record });

		if (value.missing || value.sample.time == TIME_NONE || !value.sample.host.len)
			continue;
		if (!slice_eq(series_of(key), span.series)) {
			TRY(series.len ? visit(&span, context, err) : 0);
			buf_set(&series, series_of(key));
			span = (struct series_span){ buf_slice(&series), value.sample.time };
		}
		span.last = value.sample.time;
		span.reading = value.number;
	}
	return found < 0 || !series.len ? found : visit(&span, context, err);
}

void unit_stats_release(struct unit_stats *t)
{
	intern_release(&t->units);
	vec_release(&t->stats);
}

static struct stats *stats_of_unit(struct unit_stats *t, struct slice unit)
{
	uint32_t id = intern(&t->units, unit);

	if (id == t->stats.len)
		vec_push(&t->stats, (struct stats){ 0 });
	return &t->stats.at[id];
}

static int add_value(const struct value *value, void *context, UNUSED struct error *err)
{
	struct stats *stats = stats_of_unit(context, value->metric.unit);

	if (value->missing)
		stats->missing++;
	else
		stats_add(stats, &value->number);
	return 0;
}

static int add_increase(const struct value *value, void *context, struct error *err)
{
	return value->metric.flags & METRIC_CUMULATIVE ? add_value(value, context, err) : 0;
}

static int add_outer_value(const struct value *value, void *context, struct error *err)
{
	return value->nested ? 0 : add_value(value, context, err);
}

int unit_stats_add(struct unit_stats *t, const struct snapshot *snapshot,
		   const struct named_run *run, struct error *err)
{
	bool cumulative = false;
	/*
	 * The stored statistics are of all values as they were written. PAPI's counts for a region
	 * include those within it, and a hybrid CPU's may be scaled.
	 */
	bool must_read = slice_find(run->format, S("papi")) || run->choice || run->derived;

	vec_each(named, &run->metrics)
		must_read |= core_pmu(named->metric.name).len;
	if (must_read)
		return named_values_each(snapshot, run, add_outer_value, t, err);
	vec_each(named, &run->metrics) {
		const struct quantity *q = &named->quantity;
		struct stats stats = named->stats;

		if (named->metric.flags & METRIC_CUMULATIVE) {
			cumulative = true;
			continue;
		}
		stats.sum = quantity_in_base(q, stats.sum);
		stats.min = quantity_in_base(q, stats.min);
		stats.max = quantity_in_base(q, stats.max);
		stats_merge(stats_of_unit(t, buf_slice(&q->unit)), &stats);
	}
	return cumulative ? named_values_each(snapshot, run, add_increase, t, err) : 0;
}

uint32_t unit_stats_sole(const struct unit_stats *t)
{
	uint32_t sole = INTERN_NONE;

	for (uint32_t i = 0; i < t->stats.len; i++) {
		if (t->stats.at[i].count && sole != INTERN_NONE)
			return INTERN_NONE;
		if (t->stats.at[i].count)
			sole = i;
	}
	return sole;
}

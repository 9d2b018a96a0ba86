#include "fs/views/metrics/plot_trace.h"

#include <math.h>

/* Past so many names, more are not told apart. Runs are aligned if gaps take most of the axis. */
enum { MOST_NAMES = 4096, SPARSE = 10 };

enum { SERIES_MEAN, SERIES_LEAST, SERIES_MOST, SERIES_TRAITS };

struct series_traits {
	double of[SERIES_TRAITS];
	uint64_t count;
	double oddness; /* how far it lies from the others; below 0 once it has a line */
};

struct piece_candidates {
	struct interner names;
	VEC(struct series_traits) traits;
	bool more;
};

struct trace_span {
	double first, last; /* NAN if empty */
};

struct trace_collector {
	struct trace *trace;
	const struct plot *plot;
	const struct named_run *run;
	struct buf name;

	struct piece_candidates series, runs;
	struct trace_span times, run_times, intervals;
	double longest, covered; /* of the runs' spans of time */
	VEC(double) starts;      /* of each run */
	size_t run_index;
};

static void candidates_release(struct piece_candidates *c)
{
	intern_release(&c->names);
	vec_release(&c->traits);
}

static void gathering_release(struct trace_collector *g)
{
	buf_release(&g->name);
	candidates_release(&g->series);
	candidates_release(&g->runs);
	vec_release(&g->starts);
}

void trace_free(struct trace *trace)
{
	for (size_t i = 0; i < trace->line_count; i++)
		free(trace->lines[i].name);
	free(trace->rest.name);
	free(trace);
}

static void span_add(struct trace_span *span, double x)
{
	*span = (struct trace_span){ fmin(span->first, x), fmax(span->last, x) };
}

static double time_of(const struct value *value)
{
	return value->sample.time == TIME_NONE ? NAN : (double)value->sample.time / MICROS;
}

/* As written, so perhaps with a decimal comma. */
static double interval_of(const struct value *value)
{
	for (size_t i = 0; i < value->label_count; i++) {
		struct slice text = slice_trim(value->labels[i].text);
		uint64_t whole;
		double place = 1;

		if (!slice_eq(value->labels[i].name, S("interval")) ||
		    value->labels[i].role & LABEL_OF_FILE || !slice_take_u64(&text, &whole))
			continue;

		double seconds = (double)whole;

		for (size_t at = 1; at < text.len && is_digit(text.ptr[at]); at++)
			seconds += (text.ptr[at] - '0') * (place /= 10);
		return seconds;
	}
	return NAN;
}

static struct slice series_name(struct trace_collector *g, const struct value *value)
{
	struct buf *out = &g->name;

	buf_set(out, g->run->name);
	if (g->run->metrics.len > 1)
		buf_printf(out, " %.*s", FMT(value->metric.name));
	if (value->sample.host.len)
		buf_printf(out, " %.*s", FMT(value->sample.host));
	for (const struct sample_label *l = value->labels;
	     l && l < value->labels + value->label_count; l++)
		if (label_tells_series(l->name))
			buf_printf(out, " %.*s=%.*s", FMT(l->name), FMT(l->text));
	return buf_slice(out);
}

static void traits_add(struct series_traits *t, double value)
{
	t->of[SERIES_MEAN] += (value - t->of[SERIES_MEAN]) / (double)++t->count;
	t->of[SERIES_LEAST] = fmin(t->of[SERIES_LEAST], value);
	t->of[SERIES_MOST] = fmax(t->of[SERIES_MOST], value);
}

static void candidates_add(struct piece_candidates *c, struct slice name, double value)
{
	uint32_t id =
		c->traits.len < MOST_NAMES ? intern(&c->names, name) : intern_find(&c->names, name);

	if (id == INTERN_NONE)
		c->more = true;
	else if (id == c->traits.len)
		vec_push(&c->traits, (struct series_traits){ { value, value, value }, 1 });
	else
		traits_add(&c->traits.at[id], value);
}

static bool is_plotted(const struct trace_collector *g, const struct value *value)
{
	return !value->missing && slice_eq(value->metric.unit, g->plot->unit);
}

static int survey_value(const struct value *value, void *context, UNUSED struct error *err)
{
	struct trace_collector *g = context;

	if (!is_plotted(g, value))
		return 0;
	if (!isnan(time_of(value))) {
		span_add(&g->run_times, time_of(value));
	} else if (!isnan(interval_of(value))) {
		span_add(&g->intervals, interval_of(value));
	} else {
		g->trace->untimed++;
		return 0;
	}
	g->trace->drawn++;
	g->trace->increases |= (value->metric.flags & METRIC_CUMULATIVE) != 0;
	candidates_add(&g->series, series_name(g, value), plot_real(value->number));
	candidates_add(&g->runs, g->run->name, plot_real(value->number));
	return 0;
}

static int survey_run(const struct named_run *run, void *context, struct error *err)
{
	struct trace_collector *g = context;

	g->run = run;
	g->run_times = (struct trace_span){ NAN, NAN };
	TRY(named_values_each(g->plot->node->snapshot, run, survey_value, g, err));

	double length = fmax(g->run_times.last - g->run_times.first, 0);

	span_add(&g->times, g->run_times.first);
	span_add(&g->times, g->run_times.last);
	g->longest = fmax(g->longest, length);
	g->covered += length;
	vec_push(&g->starts, g->run_times.first);
	return 0;
}

static void choose_axis(struct trace_collector *g)
{
	struct trace *t = g->trace;

	t->elapsed = !isnan(g->intervals.last) ||
		     (g->covered > 0 && g->covered * SPARSE < g->times.last - g->times.first);
	t->first = t->elapsed ? 0 : g->times.first;
	t->last = t->elapsed ? fmax(g->longest, g->intervals.last) : g->times.last;
}

static int compare_reals(const void *a, const void *b)
{
	return COMPARE(*(const double *)a, *(const double *)b);
}

/* A series stands out by its mean, or half as much by a dip or a peak that the others lack. */
static void rate_oddness(struct piece_candidates *c)
{
	AUTO_FREE VEC(double) sorted = { 0 };

	for (size_t trait = 0; trait < SERIES_TRAITS && c->traits.len; trait++) {
		sorted.len = 0;
		for (size_t i = 0; i < c->traits.len; i++)
			vec_push(&sorted, c->traits.at[i].of[trait]);
		vec_sort(&sorted, compare_reals);
		vec_each(t, &c->traits)
			t->oddness =
				fmax(t->oddness, fabs(t->of[trait] - sorted.at[sorted.len / 2]) /
							 (trait == SERIES_MEAN ? 1 : 2));
	}
}

/* Labels that differ on every row, such as a launch's number, make no series. */
static void choose_lines(struct trace_collector *g)
{
	struct trace *t = g->trace;
	size_t series = g->series.traits.len;

	t->by_run = g->series.more || t->drawn < 2 * series;

	struct piece_candidates *c = t->by_run ? &g->runs : &g->series;

	rate_oddness(c);
	while (t->line_count < MIN(c->traits.len, TRACE_LINES)) {
		uint32_t best = 0;

		for (uint32_t i = 1; i < c->traits.len; i++)
			best = c->traits.at[i].oddness > c->traits.at[best].oddness ? i : best;
		c->traits.at[best].oddness = -1;
		t->lines[t->line_count++].name = slice_dup(intern_text(&c->names, best));
	}

	size_t others = c->traits.len - t->line_count;

	if (others)
		t->rest.name = xprintf("range of %s%s more %s%s", c->more ? "over " : "",
				       human_count(others).text, t->by_run ? "run" : "series",
				       t->by_run ? plural(others) : "");
}

static struct trace_line *line_of(struct trace_collector *g, const struct value *value)
{
	struct trace *t = g->trace;
	struct slice name = t->by_run ? g->run->name : series_name(g, value);

	for (size_t i = 0; i < t->line_count; i++)
		if (slice_eq(slice_of(t->lines[i].name), name))
			return &t->lines[i];
	return &t->rest;
}

static int place_value(const struct value *value, void *context, UNUSED struct error *err)
{
	struct trace_collector *g = context;
	struct trace *t = g->trace;
	double x = time_of(value) - (t->elapsed ? g->starts.at[g->run_index] : 0);

	x = isnan(x) ? interval_of(value) : x;
	if (!is_plotted(g, value) || isnan(x))
		return 0;

	double y = plot_real(value->number);
	size_t at = (size_t)((x - t->first) / (t->last - t->first) * TRACE_POINTS);
	struct trace_point *p = &line_of(g, value)->points[MIN(at, TRACE_POINTS - 1)];

	p->least = p->count ? fmin(p->least, y) : y;
	p->most = p->count ? fmax(p->most, y) : y;
	p->x_sum += x - t->first;
	p->sum += y;
	p->count++;
	return 0;
}

static int place_run(const struct named_run *run, void *context, struct error *err)
{
	struct trace_collector *g = context;

	g->run = run;
	TRY(named_values_each(g->plot->node->snapshot, run, place_value, g, err));
	g->run_index++;
	return 0;
}

int trace_gather(struct trace *trace, const struct plot *plot, struct error *err)
{
	AUTO(gathering_release)
	struct trace_collector g = { trace, plot, .times = { NAN, NAN },
				     .intervals = { NAN, NAN } };

	TRY(node_named_runs(plot->node, survey_run, &g, err));
	choose_axis(&g);
	/* A few runs of one moment each are easier to compare as bars. */
	if (!trace->drawn || trace->last <= trace->first ||
	    (!trace->elapsed && g.covered <= 0 && g.starts.len <= PLOT_BARS))
		return 0;
	choose_lines(&g);
	return node_named_runs(plot->node, place_run, &g, err);
}

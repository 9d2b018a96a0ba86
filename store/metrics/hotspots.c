#include "metrics/hotspots.h"

#include <math.h>

#include "metrics/catalogue.h"
#include "metrics/derived.h"

static const char *const derived_names[HOTSPOT_FIGURES] = {
	[HOTSPOT_TIME] = "runtime_s",
	[HOTSPOT_IPC] = "ipc",
	[HOTSPOT_FLOPS] = "flops",
	[HOTSPOT_BANDWIDTH] = "memory_bandwidth",
	[HOTSPOT_INTENSITY] = "arithmetic_intensity",
	[HOTSPOT_IMBALANCE] = "imbalance",
};

/* A peak is the product of one or two metrics, and a factor. The first row that applies is used. */
static const struct {
	enum device_peak peak;
	const char *metrics[2];
	double factor;
} peak_formulas[] = {
	{ PEAK_BANDWIDTH, { "peak_bandwidth" }, 1 },
	{ PEAK_BANDWIDTH,
	  { "dram__bytes.sum.peak_sustained", "dram__cycles_elapsed.avg.per_second" },
	  1 },
	/* Bits, twice in each cycle of a clock in kHz. */
	{ PEAK_BANDWIDTH,
	  { "device__attribute_global_memory_bus_width", "device__attribute_memory_clock_rate" },
	  2 * 1000.0 / 8 },
	{ PEAK_FLOPS, { "peak_flops" }, 1 },
	{ PEAK_DOUBLE_FLOPS,
	  { "sm__sass_thread_inst_executed_op_dfma_pred_on.sum.peak_sustained",
	    "sm__cycles_elapsed.avg.per_second" },
	  2 },
	{ PEAK_SINGLE_FLOPS,
	  { "sm__sass_thread_inst_executed_op_ffma_pred_on.sum.peak_sustained",
	    "sm__cycles_elapsed.avg.per_second" },
	  2 },
};

/* How often one rank or thread entered a kernel or region. */
struct lane_calls {
	uint32_t hotspot;
	uint64_t latest_sample;
	double samples, counted; /* the second by the tool itself */
};

struct hotspot_finder {
	struct hotspots *out;
	struct derivation *derivation;
	struct interner groups; /* for each hot spot, the labels of its figures */
	struct interner lanes;
	VEC(struct lane_calls) calls; /* for each of those */
	struct interner metrics;
	VEC(bool) adds; /* for each of those, whether a sum of it means something */
	struct buf key;
	/* Of the sample in hand. */
	uint32_t lane;
	double invocations;
};

void hotspots_release(struct hotspots *h)
{
	vec_each(hotspot, &h->list)
		free(hotspot->name);
	vec_release(&h->list);
}

static void finder_release(struct hotspot_finder *f)
{
	derivation_free(f->derivation);
	intern_release(&f->groups);
	intern_release(&f->lanes);
	intern_release(&f->metrics);
	vec_release(&f->calls);
	vec_release(&f->adds);
	buf_release(&f->key);
}

/* A kernel within a region is named by both. */
static void add_hotspot(struct hotspots *h, const struct value *value)
{
	struct hotspot hotspot = { 0 };
	AUTO_BUF name = { 0 };

	for (size_t i = 0; i < value->label_count; i++)
		if (value->labels[i].role & LABEL_REGION)
			buf_printf(&name, "%s%.*s", name.len ? ": " : "",
				   FMT(value->labels[i].text));
	hotspot.name = slice_dup(buf_slice(&name));
	for (size_t i = 0; i < HOTSPOT_FIGURES; i++)
		hotspot.figures[i] = NAN;
	vec_push(&h->list, hotspot);
}

static void put_labels_with(struct buf *out, const struct value *value, unsigned roles)
{
	for (size_t i = 0; i < value->label_count; i++)
		if (value->labels[i].role & roles)
			put_label(out, value->labels[i].name, value->labels[i].text);
}

static int enter_sample(struct hotspot_finder *f, const struct value *value, struct error *err)
{
	f->lane = INTERN_NONE;
	f->key.len = 0;
	put_labels_with(&f->key, value, LABEL_REGION);
	if (!f->key.len)
		return 0;
	TRY(derivation_set_group(f->derivation, buf_slice(&f->key), err));

	uint32_t hotspot = intern(&f->groups, buf_slice(&f->key));

	if (hotspot == f->out->list.len)
		add_hotspot(f->out, value);
	f->out->list.at[hotspot].is_outermost |= !value->nested;
	put_label(&f->key, S("host"), value->sample.host);
	put_labels_with(&f->key, value, LABEL_LANE | LABEL_REPEAT);
	f->lane = intern(&f->lanes, buf_slice(&f->key));
	if (f->lane == f->calls.len)
		vec_push(&f->calls, (struct lane_calls){ hotspot, UINT64_MAX });

	struct lane_calls *calls = &f->calls.at[f->lane];

	f->invocations = fmin(fmax(value_label_number(value, S("invocations")), 1), UINT32_MAX);
	if (calls->latest_sample != value->sample.number)
		calls->samples += f->invocations;
	calls->latest_sample = value->sample.number;
	return 0;
}

static bool metric_adds(struct hotspot_finder *f, struct metric metric)
{
	f->key.len = 0;
	put_metric(&f->key, metric);

	uint32_t id = intern(&f->metrics, buf_slice(&f->key));

	if (id == f->adds.len) {
		AUTO_QUANTITY q = { 0 };

		catalogue_identify(metric, &q);
		vec_push(&f->adds, q.additive);
	}
	return f->adds.at[id];
}

static int add_value(struct hotspot_finder *f, const struct value *value, struct error *err)
{
	struct value weighted = *value;

	/* LIKWID's and PAPI's names. */
	if (!value->missing && (slice_eq(value->metric.name, S("call count")) ||
				slice_eq(value->metric.name, S("region_count"))))
		f->calls.at[f->lane].counted += number_real(value->number);
	/* A summary has the average of a kernel's launches, where their sum is wanted. */
	if (f->invocations > 1 && metric_adds(f, value->metric))
		weighted.number = quantity_in_base(
			&(struct quantity){ .scale = { (int64_t)f->invocations } }, value->number);
	return derivation_add(f->derivation, &weighted, err);
}

static int add_values(struct hotspot_finder *f, const struct snapshot *snapshot,
		      const struct run *run, struct error *err)
{
	AUTO(values_close_p) struct values *values = values_open(snapshot, run);
	const struct value *value;
	int found;

	while ((found = values_next(values, &value, err)) > 0) {
		if (value->starts_sample)
			TRY(enter_sample(f, value, err));
		if (f->lane != INTERN_NONE && run_counts(run, value->metric))
			TRY(add_value(f, value, err));
	}
	return found;
}

static int take_figures(struct hotspot_finder *f, struct error *err)
{
	struct figure figure;
	int found;

	vec_each(lane, &f->calls) {
		double *calls = &f->out->list.at[lane->hotspot].figures[HOTSPOT_CALLS];

		*calls = fmax(*calls, lane->counted > 0 ? lane->counted : lane->samples);
	}
	while ((found = derivation_next(f->derivation, &figure, err)) > 0) {
		uint32_t hotspot = intern_find(&f->groups, figure.labels);

		for (size_t i = 0; hotspot != INTERN_NONE && i < HOTSPOT_FIGURES; i++)
			if (derived_names[i] && !strcmp(derived_names[i], figure.metric))
				f->out->list.at[hotspot].figures[i] = figure.value;
	}
	return found;
}

static int longest_first(const void *left, const void *right)
{
	const struct hotspot *a = left;
	const struct hotspot *b = right;
	int order = COMPARE(fmax(b->figures[HOTSPOT_TIME], -1), fmax(a->figures[HOTSPOT_TIME], -1));

	if (!order)
		order = COMPARE(b->figures[HOTSPOT_CALLS], a->figures[HOTSPOT_CALLS]);
	return order ? order : strcmp(a->name, b->name);
}

int hotspots_find(struct hotspots *h, const struct snapshot *snapshot, const struct run *run,
		  struct error *err)
{
	AUTO(finder_release) struct hotspot_finder f = { h, derivation_new(DERIVED_GIVEN) };
	double whole = 0;

	TRY(derivation_enter_run(f.derivation, run, err));
	TRY(add_values(&f, snapshot, run, err));
	TRY(take_figures(&f, err));
	vec_each(hotspot, &h->list)
		whole += hotspot->is_outermost ? fmax(hotspot->figures[HOTSPOT_TIME], 0) : 0;
	vec_each(hotspot, &h->list)
		hotspot->figures[HOTSPOT_SHARE] =
			whole > 0 ? hotspot->figures[HOTSPOT_TIME] / whole : NAN;
	vec_sort(&h->list, longest_first);
	return 0;
}

/* In its base unit, or NaN. */
static double largest_value(const struct run *run, const char *name)
{
	AUTO_QUANTITY q = { 0 };
	double most = NAN;

	for (size_t i = 0; i < run->stats.len; i++) {
		catalogue_identify(run_metric(run, i), &q);
		if (run->stats.at[i].count && quantity_is_named(&q, name))
			most = fmax(most, quantity_real(&q, run->stats.at[i].max));
	}
	return most;
}

double run_peak(const struct run *run, enum device_peak peak)
{
	for (size_t i = 0; i < COUNT_OF(peak_formulas); i++) {
		const char *const *metrics = peak_formulas[i].metrics;

		if (peak_formulas[i].peak != peak)
			continue;

		double value = peak_formulas[i].factor * largest_value(run, metrics[0]) *
			       (metrics[1] ? largest_value(run, metrics[1]) : 1);

		if (value > 0 && isfinite(value))
			return value;
	}
	return NAN;
}

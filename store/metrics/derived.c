/*
 * Picks the formulas' terms out of the values, and gathers them as the readings of a sample.
 * derived_keys.h finds that sample's groups, and its part in each goes through a sorter
 * (derived_pairs.h). When the figures are asked for, derived_sums.h adds up the sorted parts.
 *
 * - A ratio divides sums over the samples that have both inputs. Counts pair only within one PMU
 *   and one set of modifiers, so instructions:u needs cycles:u. Where a tool gives only the ratio,
 *   the figure is a mean.
 * - Hosts, ranks, threads and devices ran side by side unless their time stamps say otherwise
 *   (time_cover.h), so the longest gives the time. Intervals, regions and launches add up.
 * - Energy is power times run time, or the area under the readings without their holes
 *   (derived_parts.h).
 * - Repeats are averaged (repeats.h).
 */
#include "metrics/derived.h"

#include "metrics/derived_inputs.h"
#include "metrics/derived_intake.h"

enum { MAX_METRICS = 1 << 18 };

struct derivation *derivation_new(enum derived_detail detail)
{
	struct derivation *d = NEW(struct derivation);

	d->placer.detail = detail;
	d->census.variant_count = 1;
	d->parts.sorter = sorter_new(SORTER_MEMORY);
	return d;
}

void derivation_free(struct derivation *d)
{
	for (size_t i = 0; i < MAX_VARIANTS; i++)
		buf_release(&d->census.variants[i].labels);
	for (size_t i = 0; i < TERM_COUNT; i++) {
		buf_release(&d->histories[i].name);
		buf_release(&d->histories[i].reason);
	}
	intern_release(&d->metrics);
	vec_release(&d->uses);
	placer_release(&d->placer);
	vec_release(&d->readings);
	buf_release(&d->scratch);
	part_writer_release(&d->parts);
	sorter_free_p(&d->figures);
	free(d);
}

/* MAX_VARIANTS if there are too many. */
static size_t variant_of(struct input_census *census, const struct quantity *q)
{
	struct slice pmu = slice_eq(q->pmu, S("cpu")) ? S("") : q->pmu;
	bool modified = quantity_is_partial(q);
	AUTO_BUF labels = { 0 };
	size_t v = 0;

	if (pmu.len)
		put_label(&labels, S("pmu"), pmu);
	if (modified)
		put_label(&labels, S("modifiers"), S(""));
	for (const char *c = "ukhGH"; modified && *c; c++)
		if (slice_has(q->modifiers, *c))
			buf_addc(&labels, *c);
	while (v < census->variant_count &&
	       !slice_eq(buf_slice(&census->variants[v].labels), buf_slice(&labels)))
		v++;
	if (v == census->variant_count && v < MAX_VARIANTS) {
		buf_set(&census->variants[v].labels, buf_slice(&labels));
		census->variants[v].pmu = pmu.len ? slice_hash(pmu, 0) : 0;
		census->variants[v].modified = modified;
		census->variant_count++;
	}
	return v;
}

static struct metric_use use_of(struct derivation *d, struct metric metric)
{
	AUTO_QUANTITY q = { 0 };

	catalogue_identify(metric, &q);

	struct metric_use use = { .quantity.scale = q.scale,
				  .cumulative = metric.flags & METRIC_CUMULATIVE };

	for (size_t i = 0; i < TERM_COUNT && use.term_count < TERMS_OF_METRIC; i++) {
		struct term_history *history = &d->histories[i];

		if (!term_matches(&terms[i], &q))
			continue;
		if (terms[i].flags & TERM_CORE)
			use.variant = (uint8_t)variant_of(&d->census, &q);
		if (use.variant == MAX_VARIANTS)
			break;
		if (!history->name.len)
			buf_set(&history->name, metric.name);
		history->refused |=
			*terms[i].name == '*' && !slice_eq(buf_slice(&history->name), metric.name);
		use.terms[use.term_count++] = (uint8_t)i;
	}
	return use;
}

const struct metric_use *derivation_use(struct derivation *d, struct metric metric)
{
	if (d->uses.len) {
		uint32_t likely = d->uses.at[d->latest_use].next;
		struct metric known =
			get_metric(&(struct wire){ intern_text(&d->metrics, likely) });

		if (slice_eq(known.name, metric.name) && slice_eq(known.unit, metric.unit) &&
		    known.flags == metric.flags)
			return &d->uses.at[d->latest_use = likely];
	}
	if (d->uses.len == MAX_METRICS) {
		intern_clear(&d->metrics);
		d->uses.len = d->latest_use = 0;
	}
	d->scratch.len = 0;
	put_metric(&d->scratch, metric);

	uint32_t id = intern(&d->metrics, buf_slice(&d->scratch));

	if (id == d->uses.len)
		vec_push(&d->uses, use_of(d, metric));
	d->uses.at[d->latest_use].next = id;
	return &d->uses.at[d->latest_use = id];
}

int derivation_hand_over(struct derivation *d, part_visitor *visit, void *context,
			 struct error *err)
{
	size_t count = d->readings.len;

	d->has_sample = false;
	d->readings.len = 0;
	return count ? placer_each_part(&d->placer, d->readings.at, count, visit, context, err) : 0;
}

static int add_part(const struct part_draft *part, void *writer, struct error *err)
{
	return part_writer_add(writer, part, err);
}

int derivation_end_sample(struct derivation *d, struct error *err)
{
	return derivation_hand_over(d, add_part, &d->parts, err);
}

int derivation_start_sample(struct derivation *d, const struct value *value, struct error *err)
{
	uint32_t source = d->placer.source;

	TRY(derivation_end_sample(d, err));
	placer_hold(&d->placer, value);
	d->has_sample = true;
	d->had_intervals &= source == d->placer.source;
	return 0;
}

static bool is_in_interval(const struct derivation *d)
{
	return placer_has_label(&d->placer, S("interval"));
}

/* perf prints this for an interval in which the program slept, and its counters' clocks stood. */
static bool is_idle(const struct derivation *d, struct slice reason)
{
	return slice_find(reason, S("not counted")) && is_in_interval(d) &&
	       !placer_has_label(&d->placer, S("running"));
}

void derivation_add_cell(struct derivation *d, const struct metric_use *use,
			 const struct real_cell *cell)
{
	bool missing = isnan(cell->real);
	double value = missing && is_idle(d, cell->reason) ? 0 : usable_real(cell->real);

	for (size_t i = 0; i < use->term_count; i++) {
		const struct formula_term *term = &terms[use->terms[i]];
		float share = *term->unit ? 1 : (float)cell->share;

		derived_missing_note(&d->histories[use->terms[i]], cell->real, cell->reason);
		/* The intervals have covered the time that perf gives after them. */
		d->had_intervals |= term->input == IN_INTERVAL && is_in_interval(d);
		if (term->input == IN_RUNTIME && d->had_intervals && !is_in_interval(d))
			continue;
		/* An event that the CPU lacks leaves no hole in a sum of several. */
		if (missing && slice_find(cell->reason, S("not supported")))
			continue;
		vec_push(&d->readings,
			 (struct input_reading){ value * share, share, use->terms[i], use->variant,
						 use->column,
						 use->cumulative || term->flags & TERM_RISES });
	}
}

/* perf -x gives no elapsed time, but has divided a clock by it. That must have three digits. */
static void add_implied_time(struct derivation *d, const struct value *value, double clock)
{
	struct slice text = value_label(value, S("utilized"));
	double seconds = clock / value_label_number(value, S("utilized"));
	size_t digits = 0;

	for (size_t i = 0; i < text.len; i++)
		digits += is_digit(text.ptr[i]) && (digits || text.ptr[i] != '0');
	for (size_t i = 0; i < value->label_count; i++)
		if (value->labels[i].role == LABEL_LANE &&
		    !slice_eq(value->labels[i].name, S("rank")))
			return;
	if (digits >= 3 && isfinite(seconds))
		derivation_add_cell(d,
				    derivation_use(d, (struct metric){ S("implied_time"), S("s") }),
				    &(struct real_cell){ number_real(number_near(seconds)), 1 });
}

static bool is_of_held_sample(const struct derivation *d, const struct value *value)
{
	const struct value *held = &d->placer.held;

	return d->has_sample && value->sample.number == held->sample.number &&
	       value->sample.line == held->sample.line && !strcmp(value->source, held->source);
}

int derivation_add(struct derivation *d, const struct value *value, struct error *err)
{
	const struct metric_use *use = derivation_use(d, value->metric);

	d->has_sample &= !value->starts_sample;
	if (!use->term_count)
		return 0;
	if (!is_of_held_sample(d, value))
		TRY(derivation_start_sample(d, value, err));

	struct real_cell cell = { value->missing ? NAN
						 : quantity_real(&use->quantity, value->number),
				  value->share, value->reason };

	derivation_add_cell(d, use, &cell);
	if (value->note_count && value_label(value, S("utilized")).len)
		add_implied_time(d, value, cell.real);
	return 0;
}

int derivation_set_group(struct derivation *d, struct slice group, struct error *err)
{
	TRY(derivation_end_sample(d, err));
	buf_set(&d->placer.groups[0], group);
	return 0;
}

int derivation_enter_run(struct derivation *d, const struct run *run, struct error *err)
{
	TRY(derivation_end_sample(d, err));
	repeat_finder_enter(&d->placer.repeats, run);
	return 0;
}

int derivation_next(struct derivation *d, struct figure *out, struct error *err)
{
	struct slice key;
	struct wire w = { 0 };

	if (!d->figures) {
		d->figures = sorter_new(SORTER_MEMORY);
		for (size_t i = 0; i < TERM_COUNT; i++)
			d->census.usable[i] = derived_missing_is_usable(d->histories, i);
		TRY(derivation_end_sample(d, err));
		TRY(sum_parts(d->parts.sorter, &d->census, d->placer.detail == DERIVED_GROUPS,
			      d->figures, &d->holes, err));
		part_writer_release(&d->parts);
	}

	int found = sorter_next(d->figures, &key, &w.in, err);

	if (found <= 0)
		return found;

	struct summed_figure summed;

	memcpy(&summed, get_bytes(&w, sizeof(summed)).ptr, sizeof(summed));

	const struct formula *f = &formulas[summed.formula];

	*out = (struct figure){ f->metric, f->unit,      f->text,       summed.value,
				w.in,      summed.total, summed.repeats };
	return 1;
}

struct monitor_holes derivation_holes(const struct derivation *d)
{
	return d->holes;
}

void derivation_explain(const struct derivation *d, const char *metric, struct buf *out)
{
	if (d->holes.count && (!strcmp(metric, "energy_j") || !strcmp(metric, "runtime_s")))
		buf_adds(out, "no two readings are close enough in time");
	else
		derived_missing_explain(d->histories, metric, out);
}

void figure_print(struct buf *out, double value)
{
	buf_printf(out, fabs(value) >= 1e8 && fabs(value) < 1e18 ? "%.0f" : "%.9g", value);
}

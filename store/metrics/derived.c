/*
 * Picks the formulas' terms out of the values, and sorts them by group and sample.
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

#include <math.h>

#include "metrics/derived_inputs.h"
#include "metrics/derived_missing.h"
#include "metrics/derived_sums.h"
#include "metrics/merged_rows.h"
#include "metrics/repeats.h"

enum {
	/* The first label of a case or a repeat, if the sample is in no block or region. */
	LABEL_FIRST_CASE = LABEL_NOTE << 1,
	SHOWN_ROLES = LABEL_ASIDE - 1,
};

/* The labels that make each kind of group, by rank. A sample needs one of the roles in `needs`. */
static const struct {
	unsigned needs, shows;
} groupings[] = {
	{ 0, 0 },
	{ LABEL_BLOCK, LABEL_BLOCK },
	{ LABEL_REGION, LABEL_REGION },
	{ LABEL_FIRST_CASE, LABEL_FIRST_CASE },
	[RANK_OF_VARIANTS + 1] = { LABEL_INTERVAL, LABEL_BLOCK | LABEL_INTERVAL },
	{ LABEL_LANE, LABEL_LANE },
	{ LABEL_REGION, LABEL_REGION | LABEL_LANE },
	{ SHOWN_ROLES, SHOWN_ROLES },
};

enum { TERMS_OF_METRIC = 3, MAX_METRICS = 1 << 18 };

struct use {
	struct quantity quantity; /* only its scale */
	uint8_t terms[TERMS_OF_METRIC];
	uint8_t term_count, variant;
	uint32_t next; /* the one that came after it last */
};

struct derivation {
	enum derived_detail detail;
	struct interner metrics, sources;
	VEC(struct use) uses;
	uint32_t latest_use;
	struct term_history histories[TERM_COUNT];
	struct input_census census;
	/* The values that came last, of one sample. */
	struct buf identity, place, readings;
	struct part_head head;
	struct sample sample;
	uint32_t source;
	VEC(struct sample_label) labels;
	size_t note_count; /* among those */
	struct buf source_name;
	struct repeat_finder repeats;
	struct monitor_holes holes;
	bool nested, stale, had_intervals;
	struct buf scratch, key, part, groups[COUNT_OF(groupings)];
	struct sorter *parts, *figures;
};

struct derivation *derivation_new(enum derived_detail detail)
{
	struct derivation *d = NEW(struct derivation);

	d->detail = detail;
	d->census.variant_count = 1;
	d->parts = sorter_new(SORTER_MEMORY);
	return d;
}

void derivation_free(struct derivation *d)
{
	struct buf *bufs[] = { &d->identity, &d->place, &d->readings,   &d->scratch,
			       &d->key,      &d->part,  &d->source_name };

	for (size_t i = 0; i < COUNT_OF(bufs); i++)
		buf_release(bufs[i]);
	for (size_t i = 0; i < COUNT_OF(groupings); i++)
		buf_release(&d->groups[i]);
	for (size_t i = 0; i < MAX_VARIANTS; i++)
		buf_release(&d->census.variants[i].labels);
	for (size_t i = 0; i < TERM_COUNT; i++) {
		buf_release(&d->histories[i].name);
		buf_release(&d->histories[i].reason);
	}
	intern_release(&d->metrics);
	intern_release(&d->sources);
	repeat_finder_release(&d->repeats);
	vec_release(&d->uses);
	vec_release(&d->labels);
	sorter_free_p(&d->parts);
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

static struct use use_of(struct derivation *d, struct metric metric)
{
	AUTO_QUANTITY q = { 0 };

	catalogue_identify(metric, &q);

	struct use use = { .quantity.scale = q.scale };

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

static const struct use *find_use(struct derivation *d, struct metric metric)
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

/* Whether the held values are readings of a monitor, whose other labels only describe a device. */
static bool holds_monitor(const struct derivation *d)
{
	bool level = false;

	for (size_t at = 0; at < d->readings.len; at += sizeof(struct input_reading)) {
		struct input_reading r;

		memcpy(&r, d->readings.at + at, sizeof(r));
		if (terms[r.term].input <= IN_OTHER_TIME)
			return false;
		level |= r.cumulative || terms[r.term].flags & TERM_LEVEL;
	}
	return level;
}

/* Fits the held labels' roles to the sample, and returns those that its groups can show. */
static unsigned assign_roles(struct derivation *d, bool monitor)
{
	unsigned all = 0;

	vec_each(label, &d->labels) {
		if (label->role == LABEL_DEVICE)
			label->role = monitor ? LABEL_LANE : LABEL_LAUNCH;
		else if (label->role == LABEL_CASE && monitor)
			label->role = LABEL_LAUNCH;
		else if (label->role & (LABEL_OF_FILE | LABEL_NOTE))
			label->role &= LABEL_LANE;
		all |= label->role;
	}
	vec_each(label, &d->labels) {
		if (label->role & (LABEL_CASE | LABEL_REPEAT) &&
		    !(all & (LABEL_BLOCK | LABEL_REGION | LABEL_FIRST_CASE))) {
			label->role |= LABEL_FIRST_CASE;
			all |= LABEL_FIRST_CASE;
		}
	}
	return all;
}

static void put_labels_of(const struct derivation *d, unsigned wanted, struct buf *out)
{
	vec_each(label, &d->labels)
		if (label->role & wanted)
			put_label(out, label->name, label->text);
}

static bool holds_label(const struct derivation *d, struct slice name)
{
	vec_each(label, &d->labels)
		if (label->role && !(label->role & LABEL_OF_FILE) && slice_eq(label->name, name))
			return true;
	return false;
}

static void put_key_text(struct derivation *d, struct buf *out)
{
	put_text(out, buf_slice(&d->scratch));
	d->scratch.len = 0;
}

/* The texts of a key after the group's. */
static void put_place(struct derivation *d, bool monitor, struct buf *out)
{
	bool by_time = monitor && d->sample.time != TIME_NONE;
	/* A monitor's readings follow each other by time, whichever files they are in. */
	bool timeline = by_time && d->sample.host.len;

	put_text(out, buf_slice(&d->repeats.case_key));
	put_text(out, buf_slice(&d->repeats.repeat_key));
	d->scratch.len = 0;
	put_text(out, d->sample.host);
	/* Each rank may have a file of its own. */
	put_uint(&d->scratch, timeline || holds_label(d, S("rank")) ? 0 : d->source + 1);
	put_labels_of(d, LABEL_BLOCK | LABEL_INTERVAL | LABEL_GROUP, &d->scratch);
	put_key_text(d, out);
	put_labels_of(d, LABEL_LANE, &d->scratch);
	put_key_text(d, out);
	put_fixed(&d->scratch, by_time ? (uint64_t)d->sample.time ^ (uint64_t)INT64_MIN : 0,
		  sizeof(int64_t));
	put_fixed(&d->scratch, d->source, sizeof(d->source));
	put_fixed(&d->scratch, d->sample.number, sizeof(d->sample.number));
	put_key_text(d, out);
}

/* Names the group of this rank. False if the held values belong to none, or to it already. */
static bool name_group(struct derivation *d, size_t rank, unsigned held_roles)
{
	unsigned shows = groupings[rank].shows;
	struct buf *name = &d->groups[rank];

	if (d->detail == DERIVED_GIVEN)
		return true;
	name->len = 0;
	if ((rank && !(held_roles & groupings[rank].needs)) ||
	    (d->nested && !(shows & LABEL_REGION)))
		return false;
	if (shows & held_roles & LABEL_LANE && d->sample.host.len)
		put_label(name, S("host"), d->sample.host);
	put_labels_of(d, shows, name);
	for (size_t i = 0; i < rank; i++)
		if (slice_eq(buf_slice(&d->groups[i]), buf_slice(name)))
			return false;
	return true;
}

static int flush(struct derivation *d, struct error *err)
{
	if (!d->readings.len)
		return 0;

	bool monitor = holds_monitor(d);
	struct value held = { .source = buf_string(&d->source_name),
			      .sample = d->sample,
			      .labels = d->labels.at,
			      .label_count = d->labels.len - d->note_count,
			      .note_count = d->note_count };

	repeat_finder_place(&d->repeats, &held, monitor);

	unsigned held_roles = assign_roles(d, monitor);
	struct buf *place = &d->place;

	place->len = 0;
	put_place(d, monitor, place);
	d->head.order++;
	d->head.has_lane = held_roles & LABEL_LANE;
	d->head.shares_time = held_roles & (LABEL_BLOCK | LABEL_INTERVAL);
	for (size_t rank = 0; rank < (d->detail == DERIVED_GROUPS ? COUNT_OF(groupings) : 1);
	     rank++) {
		if (!name_group(d, rank, held_roles))
			continue;
		d->head.rank = (uint8_t)rank;
		/* Only a group with all of a monitor's readings knows what passed between them. */
		d->head.time = monitor && groupings[rank].shows & held_roles & ~LABEL_LANE
				       ? TIME_NONE
				       : d->sample.time;
		d->key.len = 0;
		put_text(&d->key, buf_slice(&d->groups[rank]));
		buf_add(&d->key, buf_slice(place));
		buf_set(&d->part, (struct slice){ (const char *)&d->head, sizeof(d->head) });
		buf_add(&d->part, buf_slice(&d->readings));
		TRY(sorter_add(d->parts, buf_slice(&d->key), buf_slice(&d->part), err));
	}
	d->readings.len = 0;
	return 0;
}

/* Keeps a copy of what the value's sample is, unless that is the one held. */
static int hold(struct derivation *d, const struct value *value, struct error *err)
{
	if (!d->stale && d->identity.len && value->sample.number == d->sample.number &&
	    value->sample.line == d->sample.line &&
	    slice_eq(intern_text(&d->sources, d->source), slice_of(value->source)))
		return 0;
	TRY(flush(d, err));

	uint32_t source = intern(&d->sources, slice_of(value->source));

	d->had_intervals &= source == d->source;
	d->source = source;
	d->stale = false;
	d->nested = value->nested;
	d->note_count = value->note_count;
	buf_set(&d->source_name, slice_of(value->source));
	d->identity.len = d->labels.len = 0;
	put_text(&d->identity, value->sample.host);
	put_text(&d->identity, value->sample.job);
	for (size_t i = 0; i < value->label_count + value->note_count; i++) {
		put_text(&d->identity, value->labels[i].name);
		put_text(&d->identity, value->labels[i].text);
		put_uint(&d->identity, value->labels[i].role);
	}

	struct wire w = { buf_slice(&d->identity) };

	d->sample = value->sample;
	d->sample.host = get_text(&w);
	d->sample.job = get_text(&w);
	while (w.in.len) {
		struct slice name = get_text(&w);
		struct slice text = get_text(&w);

		vec_push(&d->labels, (struct sample_label){ name, text, (unsigned)get_uint(&w) });
	}
	return 0;
}

/* perf prints this for an interval in which the program slept, and its counters' clocks stood. */
static bool is_idle(const struct derivation *d, const struct value *value)
{
	return value->missing && slice_find(value->reason, S("not counted")) &&
	       holds_label(d, S("interval")) && !holds_label(d, S("running"));
}

static void add_reading(struct derivation *d, const struct value *value, const struct use *use,
			uint8_t term)
{
	double real = quantity_real(&use->quantity, value->number);
	struct input_reading r;

	derived_missing_note(&d->histories[term], value, real);
	/* The intervals have covered the time that perf gives after them. */
	d->had_intervals |= terms[term].input == IN_INTERVAL && holds_label(d, S("interval"));
	if (terms[term].input == IN_RUNTIME && d->had_intervals && !holds_label(d, S("interval")))
		return;
	/* An event that the CPU lacks leaves no hole in a sum of several. */
	if (value->missing && slice_find(value->reason, S("not supported")))
		return;
	memset(&r, 0, sizeof(r));
	r.value = value->missing || real < 0 || !isfinite(real) ? NAN : real;
	if (is_idle(d, value))
		r.value = 0;
	r.share = *terms[term].unit ? 1 : (float)value->share;
	r.value *= r.share;
	r.term = term;
	r.variant = use->variant;
	r.cumulative = value->metric.flags & METRIC_CUMULATIVE || terms[term].flags & TERM_RISES;
	buf_add(&d->readings, (struct slice){ (const char *)&r, sizeof(r) });
}

/* perf -x gives no elapsed time, but has divided a clock by it. That must have three digits. */
static void add_implied_time(struct derivation *d, const struct value *value, double clock)
{
	struct slice text = value_label(value, S("utilized"));
	double seconds = clock / value_label_number(value, S("utilized"));
	struct value implied = { { S("implied_time"), S("s") }, .share = 1 };
	size_t digits = 0;

	for (size_t i = 0; i < text.len; i++)
		digits += is_digit(text.ptr[i]) && (digits || text.ptr[i] != '0');
	for (size_t i = 0; i < value->label_count; i++)
		if (value->labels[i].role == LABEL_LANE &&
		    !slice_eq(value->labels[i].name, S("rank")))
			return;
	if (digits < 3 || value->missing || !isfinite(seconds))
		return;
	implied.number = number_near(seconds);

	const struct use *use = find_use(d, implied.metric);

	add_reading(d, &implied, use, use->terms[0]);
}

int derivation_add(struct derivation *d, const struct value *value, struct error *err)
{
	const struct use *use = find_use(d, value->metric);

	d->stale |= value->starts_sample;
	if (use->term_count)
		TRY(hold(d, value, err));
	for (size_t i = 0; i < use->term_count; i++)
		add_reading(d, value, use, use->terms[i]);
	if (use->term_count && value->note_count && value_label(value, S("utilized")).len)
		add_implied_time(d, value, quantity_real(&use->quantity, value->number));
	return 0;
}

int derivation_set_group(struct derivation *d, struct slice group, struct error *err)
{
	TRY(flush(d, err));
	buf_set(&d->groups[0], group);
	d->stale = true;
	return 0;
}

int derivation_enter_run(struct derivation *d, const struct run *run, struct error *err)
{
	TRY(flush(d, err));
	repeat_finder_enter(&d->repeats, run);
	return 0;
}

static int add_value(const struct value *value, void *derivation, struct error *err)
{
	return derivation_add(derivation, value, err);
}

int derivation_add_run(struct derivation *d, const struct snapshot *snapshot, const struct run *run,
		       struct error *err)
{
	TRY(derivation_enter_run(d, run, err));
	return merged_values_each(snapshot, run,
				  (struct merge_needs){ S(""), d->detail == DERIVED_GROUPS },
				  add_value, d, err);
}

int derivation_next(struct derivation *d, struct figure *out, struct error *err)
{
	struct slice key;
	struct wire w = { 0 };

	if (!d->figures) {
		d->figures = sorter_new(SORTER_MEMORY);
		for (size_t i = 0; i < TERM_COUNT; i++)
			d->census.usable[i] = derived_missing_is_usable(d->histories, i);
		TRY(flush(d, err));
		TRY(sum_parts(d->parts, &d->census, d->detail == DERIVED_GROUPS, d->figures,
			      &d->holes, err));
		sorter_free(TAKE(d->parts));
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

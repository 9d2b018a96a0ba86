#include "metrics/catalogue_tables.h"

void quantity_release(struct quantity *q)
{
	buf_release(&q->name);
	buf_release(&q->unit);
}

static bool is_filler(char c)
{
	return c == '_' || c == '-' || c == '.' || c == ':' || c == ' ';
}

static bool same_name(struct slice a, struct slice b)
{
	for (size_t i = 0, k = 0;; i++, k++) {
		while (i < a.len && is_filler(a.ptr[i]))
			i++;
		while (k < b.len && is_filler(b.ptr[k]))
			k++;
		if (i == a.len || k == b.len)
			return i == a.len && k == b.len;
		if (to_lower(a.ptr[i]) != to_lower(b.ptr[k]))
			return false;
	}
}

/* The first row that has the name, in any spelling. */
static const struct catalogue_row *row_named(struct slice name)
{
	/* LIKWID prints this beside the event that it repeats, and the two must not be added. */
	if (slice_eq(name, S("Energy PKG")))
		name = S("energy");
	for (const struct catalogue_row *row = catalogue_rows; row->aliases; row++)
		if ((row->name && same_name(slice_of(row->name), name)) ||
		    list_has(row->aliases, name, same_name))
			return row;
	return NULL;
}

static bool are_modifiers(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!slice_has(S("ukhIGHpPSDWebR"), text.ptr[i]))
			return false;
	return text.len <= 6;
}

/* "cpu_core/cycles/u", but not "cpu/event=0x3c/", which means nothing without its PMU. */
static struct slice split_pmu(struct slice name, struct quantity *q)
{
	struct slice rest = name;
	struct slice pmu;
	struct slice event;

	if (!slice_cut(&rest, '/', &pmu) || !slice_cut(&rest, '/', &event) || !pmu.len ||
	    !event.len || slice_has(event, '=') || !are_modifiers(rest))
		return name;
	q->pmu = pmu;
	q->modifiers = rest;
	return event;
}

/* PAPI's "perf::TASK-CLOCK" and "rapl:::PACKAGE_ENERGY:PACKAGE0". */
static struct slice split_component(struct slice name, struct quantity *q)
{
	struct slice event = name;

	if (slice_skip(&event, S("perf::")))
		return event;
	if (!slice_skip(&event, S("rapl:::")))
		return name;
	q->pmu = event;
	slice_cut(&q->pmu, ':', &event);
	return event;
}

static struct slice split_modifiers(struct slice name, struct quantity *q)
{
	const char *colon = name.len ? memrchr(name.ptr, ':', name.len) : NULL;

	if (!colon || colon == name.ptr)
		return name;

	struct slice tail = slice_between(colon + 1, slice_end(name));

	if (!tail.len || !are_modifiers(tail))
		return name;
	q->modifiers = tail;
	return slice_between(name.ptr, colon);
}

static bool has_word(struct slice name, const char *words)
{
	for (size_t start = 0, end = 0; start < name.len; start = ++end) {
		while (end < name.len && is_letter(name.ptr[end]))
			end++;
		if (list_has(words, slice_from(slice_head(name, end), start), slice_eq_nocase))
			return true;
	}
	return false;
}

bool quantity_is_partial(const struct quantity *q)
{
	bool user = slice_has(q->modifiers, 'u');
	bool kernel = slice_has(q->modifiers, 'k');

	return user != kernel || slice_has(q->modifiers, 'G') ||
	       (!user && slice_has(q->modifiers, 'h'));
}

bool quantity_is_limit(const struct quantity *q)
{
	return has_word(buf_slice(&q->name), "limit|cap|max|min|peak|tdp|budget|idle|std|stddev");
}

struct slice quantity_stem(const struct quantity *q)
{
	struct slice stem = buf_slice(&q->name);

	unit_chop(&stem);
	return stem;
}

static enum quantity_kind kind_by_name(struct slice name)
{
	if (slice_ends(name, S("/s")) || slice_starts(name, S("%")))
		return QUANTITY_RATIO;
	for (const struct kind_words *row = kind_words; row->words; row++)
		if (has_word(name, row->words))
			return row->kind;
	return QUANTITY_OTHER;
}

/* CUPTI's unit__counter.rollup.submetric: only a bare .sum adds up over launches. */
static void apply_rollup(struct slice name, struct quantity *q)
{
	struct slice counter;
	struct slice rollup;

	if (!slice_cut(&name, '.', &counter) || !slice_find(counter, S("__")))
		return;

	bool submetric = slice_cut(&name, '.', &rollup);
	bool counted = !submetric && list_has("sum|avg|min|max", rollup, slice_eq);

	q->additive = counted && slice_eq(rollup, S("sum"));
	if (unit_kind(buf_slice(&q->unit)) == QUANTITY_OTHER)
		q->kind = counted ? QUANTITY_COUNT : QUANTITY_RATIO;
}

static void classify(struct slice name, struct slice unit, struct quantity *q)
{
	q->kind = unit_kind(q->unit.len ? buf_slice(&q->unit) : unit);
	if (q->kind == QUANTITY_OTHER)
		q->kind = kind_by_name(name);
	q->additive =
		q->kind == QUANTITY_COUNT || q->kind == QUANTITY_TIME || q->kind == QUANTITY_ENERGY;
	if (slice_eq(buf_slice(&q->unit), S("B")) &&
	    has_word(buf_slice(&q->name), "used|free|available|size|limit|memory|mem|rss|usage")) {
		q->kind = QUANTITY_OTHER; /* how much is held, not how much was moved */
		q->additive = false;
	}
	apply_rollup(buf_slice(&q->name), q);
}

/* nvidia-smi writes MB, and Linux kB, for what they count in powers of two. */
static bool is_meant_as(struct slice unit, const char *meant)
{
	return unit.len == 2 && unit.ptr[1] == 'B' && slice_ends(slice_of(meant), S("iB")) &&
	       to_lower(*unit.ptr) == to_lower(*meant);
}

void catalogue_identify(struct metric metric, struct quantity *out)
{
	out->pmu = out->modifiers = S("");
	if (metric.flags & METRIC_WALL_CYCLES)
		metric.name = S("wall_cycles");

	struct slice name = split_modifiers(split_component(split_pmu(metric.name, out), out), out);
	struct slice stem = name;
	struct slice unit = metric.unit;
	struct slice ending = unit_chop(&stem);
	const struct catalogue_row *row = row_named(name);

	if (!unit.len || (row && is_meant_as(unit, row->unit)))
		unit = row && (!ending.len || *row->unit) ? slice_of(row->unit) : ending;
	if (!row && ending.len)
		row = row_named(stem);
	while (row && !row->name)
		row--;
	out->known = row;
	buf_set(&out->name, metric.flags & METRIC_OF_PROCESS ? S("process.") : S(""));
	buf_add(&out->name, row ? slice_of(row->name) : name);
	out->unit.len = 0;
	out->scale = unit_to_base(unit, &out->unit);
	classify(name, unit, out);
}

/* Turns the readings of one sample into operands: see derived_summer.h. */
#include "base/line.h"
#include "metrics/derived_summer.h"

/* Where hosts, steps and lanes simply add up, samples can go straight to their repeat. */
static enum depth deepest_for(enum method method)
{
	return method == BY_PAIRED || method == BY_WEIGHTED || method == BY_TOTAL ||
			       method == BY_MEAN || method == BY_SHORTFALL || method == BY_DELAY
		       ? DEPTH_REPEAT
		       : DEPTH_LANE;
}

void summer_plan(struct summer *s, bool by_variant)
{
	bool seen[INPUT_COUNT] = { [IN_NONE] = true, [IN_TIME] = true, [IN_GAP] = true };

	for (size_t i = 0; i < TERM_COUNT; i++) {
		seen[terms[i].input] |= s->census->usable[i];
		s->core[terms[i].input] = terms[i].flags & TERM_CORE;
	}
	for (const struct computed_input *c = computed_inputs; c < computed_inputs + COMPUTED_COUNT;
	     c++) {
		if (!seen[c->a] || !seen[c->b])
			continue;
		seen[c->input] = true;
		s->core[c->input] = s->core[c->a] && s->core[c->b];
		vec_push(&s->computed, *c);
	}
	for (size_t v = 0; v < (by_variant ? s->census->variant_count : 1); v++)
		for (const struct formula *f = formulas; f < formulas + FORMULA_COUNT; f++)
			if (seen[f->a] && seen[f->b] && (!v || s->core[f->a]))
				vec_push(&s->tallies,
					 (struct input_tally){ f, v ? v : ALL_VARIANTS,
							       deepest_for(f->method) });
}

static double seconds_between(int64_t from, int64_t to)
{
	return from == TIME_NONE || to == TIME_NONE || to < from
		       ? 0
		       : ((double)to - (double)from) / MICROS;
}

/* Adds a cell to its input: for a cumulative counter, its increase unless it was reset. */
static void use_cell(struct summer *s, struct input_reading at)
{
	const struct formula_term *term = &terms[at.term];
	struct sum_cell *cell = &s->cells[at.variant][at.term];
	double value = term->flags & TERM_ADDS ? cell->sum : cell->sum / cell->count;
	double previous = cell->previous_lane == s->lane ? cell->previous : NAN;
	double gap = isnan(previous) ? 0 : seconds_between(cell->previous_time, s->head.time);
	int64_t previous_time = cell->previous_time;
	bool cumulative = cell->cumulative;

	*cell = (struct sum_cell){ 0, value, s->head.time, s->lane };
	if (isnan(value))
		cell->previous_lane = 0;
	if (cumulative || term->flags & TERM_LEVEL) {
		/* A counter has gone on counting while nobody read it. */
		s->gaps[term->input] = cumulative || previous_time >= s->hole_end ? gap : 0;
		s->areas[term->input] = (value + previous) / 2 * gap;
	}
	if (term->flags & TERM_CORE)
		s->shares[at.variant] = at.share;
	if (cumulative)
		value = value >= previous ? value - previous : NAN;
	if (!s->has[at.variant][term->input])
		s->inputs[at.variant][term->input] = 0;
	s->inputs[at.variant][term->input] += value * term->weight;
	s->has[at.variant][term->input] = true;
}

/* NaN if the sample lacks it. */
static double input_of(const struct summer *s, size_t variant, enum formula_input input)
{
	size_t v = s->core[input] ? variant : 0;

	return s->has[v][input] ? s->inputs[v][input] : NAN;
}

static bool variant_serves(const struct summer *s, size_t variant, const struct formula *f)
{
	return !isnan(input_of(s, variant, f->a)) &&
	       (!s->core[f->b] || !isnan(input_of(s, variant, f->b)));
}

/* Counts with modifiers are part of those without, if the PMU has these too. */
static bool variant_is_covered(const struct summer *s, size_t variant, const struct formula *f)
{
	const struct variant *all = s->census->variants;

	for (size_t v = 0; all[variant].modified && v < s->census->variant_count; v++)
		if (!all[v].modified && all[v].pmu == all[variant].pmu && variant_serves(s, v, f))
			return true;
	return false;
}

static void compute_input(struct summer *s, const struct computed_input *c)
{
	for (size_t v = 0; v < (s->core[c->input] ? s->census->variant_count : 1); v++) {
		if (s->has[v][c->input])
			continue;
		s->inputs[v][c->input] = c->of(input_of(s, v, c->a), input_of(s, v, c->b));
		s->has[v][c->input] = !isnan(s->inputs[v][c->input]);
	}
}

static inline double first_operand(const struct summer *s, size_t variant, const struct formula *f)
{
	return input_of(s, variant, f->a) *
	       (f->method == BY_WEIGHTED ? input_of(s, variant, f->b) : 1);
}

static inline void operands(const struct summer *s, const struct input_tally *t, double *a,
			    double *b)
{
	const struct formula *f = t->formula;
	size_t found = 0;

	*a = first_operand(s, t->variant % ALL_VARIANTS, f);
	*b = input_of(s, t->variant % ALL_VARIANTS, f->b);
	/* A PMU's cycles passed in its share of the time. */
	if (t->variant != ALL_VARIANTS && f->b >= IN_TASK_CLOCK && f->b <= IN_CPU_CLOCK)
		*b *= s->shares[t->variant];
	if (t->variant != ALL_VARIANTS || !s->core[f->a] || s->census->variant_count == 1)
		return;
	for (size_t v = 0, pmu = 0; v < s->census->variant_count; v++) {
		if (!variant_serves(s, v, f) || variant_is_covered(s, v, f))
			continue;
		*a = (found ? *a : 0) + first_operand(s, v, f);
		if (s->core[f->b])
			*b = (found ? *b : 0) + input_of(s, v, f->b);
		if (f->method == BY_MEAN && found && pmu != s->census->variants[v].pmu)
			*a = NAN;
		pmu = s->census->variants[v].pmu;
		found++;
	}
}

static void add_loose(struct sums *sums, double a, double b)
{
	sums->has_loose_a |= !isnan(a);
	sums->loose_a += isnan(a) ? 0 : a;
	sums->loose_b += isnan(b) ? 0 : b;
}

static void tally_sample(struct summer *s, struct input_tally *t)
{
	struct sums *sums = &t->at[t->deepest];
	struct sums *step = &t->at[DEPTH_STEP];
	double time = input_of(s, 0, IN_TIME);
	double gap = s->gaps[t->formula->a];
	double weight = time > 0 ? time : 1;
	double a;
	double b;

	operands(s, t, &a, &b);
	switch (t->formula->method) {
	case BY_PAIRED:
	case BY_WEIGHTED:
		add_pair(sums, a, b > 0 ? b : NAN);
		break;
	case BY_POOLED:
		if (s->head.has_lane)
			add_loose(step, a, b);
		else
			add_pair(sums, a, b > 0 ? b : NAN);
		break;
	case BY_RATE:
		if (time > 0 || gap > 0)
			add_pair(sums, a, time > 0 ? time : gap);
		else
			add_loose(step, a, NAN);
		break;
	case BY_INTEGRAL:
		if (time > 0 || gap > 0)
			add_pair(sums, time > 0 ? a * time : s->areas[t->formula->a], 0);
		else
			add_loose(step, a, NAN);
		break;
	case BY_TOTAL:
	case BY_SPAN:
	case BY_IMBALANCE:
		add_pair(sums, a, a);
		break;
	case BY_LEVEL:
	case BY_MEAN:
	case BY_SHORTFALL:
		add_pair(sums, a * weight, weight);
		break;
	case BY_DELAY:
		break;
	}
}

static bool has_own_time(const struct summer *s)
{
	vec_each(at, &s->touched)
		if (terms[at->term].input <= IN_OTHER_TIME)
			return true;
	return false;
}

/* Counts the time since the lane's previous reading, if the sample is a monitor's. */
static void pass_gap(struct summer *s)
{
	struct depth_times *times = &s->times[DEPTH_LANE];
	int64_t from = s->lane_time;
	double seconds = seconds_between(from, s->head.time);
	bool is_level = false;
	bool is_counter = false;

	vec_each(at, &s->touched) {
		is_level |= terms[at->term].flags & TERM_LEVEL;
		is_counter |= at->cumulative;
	}
	if (is_level || is_counter)
		s->lane_time = MAX(from, s->head.time);
	if (seconds <= 0 || !(is_level || is_counter))
		return;
	if (part_queue_is_hole(&s->queue, s->part, seconds))
		s->hole_end = s->head.time;
	if (s->hole_end != s->head.time || is_counter) {
		s->inputs[0][IN_GAP] = seconds;
		s->has[0][IN_GAP] = true;
	}
	if (has_own_time(s))
		return;
	if (s->has[0][IN_GAP]) {
		time_cover_add_gap(&times->cover, from, s->head.time);
		times->pause = MAX(times->pause, seconds);
	} else if (!s->group_rank) {
		s->holes.count++;
		s->holes.longest = MAX(s->holes.longest, seconds);
	}
}

void summer_end_sample(struct summer *s)
{
	memset(s->has, 0, s->census->variant_count * sizeof(s->has[0]));
	pass_gap(s);
	vec_each(at, &s->touched)
		use_cell(s, *at);
	for (enum formula_input in = IN_RUNTIME; in <= IN_OTHER_TIME && !s->has[0][IN_TIME]; in++) {
		s->inputs[0][IN_TIME] = input_of(s, 0, in);
		s->has[0][IN_TIME] = !isnan(s->inputs[0][IN_TIME]);
	}
	if (s->has[0][IN_TIME]) {
		s->step_time = s->inputs[0][IN_TIME];
		s->step_timed += s->head.shares_time ? 1 : 2;
		if (s->head.time != TIME_NONE)
			time_cover_add_run(&s->times[DEPTH_LANE].cover, s->head.time, s->step_time);
	}
	vec_each(c, &s->computed)
		compute_input(s, c);
	vec_each(t, &s->tallies)
		tally_sample(s, t);
	vec_each(at, &s->touched)
		s->gaps[terms[at->term].input] = 0;
	s->touched.len = 0;
}

void summer_take_readings(struct summer *s, const struct sample_part *part)
{
	vec_each(reading, &part->readings) {
		const struct input_reading r = *reading;
		struct sum_cell *cell = &s->cells[r.variant][r.term];

		if (!s->census->usable[r.term])
			continue;
		/* Of several estimates of one count, those that exist will do. */
		if (cell->count && !(terms[r.term].flags & TERM_ADDS) && isnan(r.value))
			continue;
		if (!cell->count++)
			vec_push(&s->touched, r);
		else if (!(terms[r.term].flags & TERM_ADDS) && isnan(cell->sum))
			*cell = (struct sum_cell){ 0, cell->previous, cell->previous_time,
						   cell->previous_lane, 1 };
		cell->sum += r.value;
		cell->cumulative = r.cumulative;
	}
}

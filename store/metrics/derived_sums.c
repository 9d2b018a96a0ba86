#include "metrics/derived_sums.h"

#include <math.h>

#include "base/cancel.h"
#include "base/line.h"
#include "metrics/derived_parts.h"
#include "metrics/time_cover.h"

enum { ALL_VARIANTS = MAX_VARIANTS };
/* In seconds: how far clocks and starts may differ, and how long a lone reading is taken to hold.
 */
enum { START_SLACK = 2, LONE_READING = 3600 };

struct sums {
	double a, b;
	double loose_a, loose_b; /* from samples that lack the other, until their step ends */
	uint64_t lanes;          /* not 0 once `a` and `b` hold something */
	bool has_loose_a;
	/* Of the parts with time stamps: their number, and each one's level times its seconds. */
	uint32_t stamped;
	double exposure;
};

/* A formula whose inputs the stream has, for one variant or all. */
struct input_tally {
	const struct formula *formula;
	size_t variant;
	struct sums at[DEPTH_COUNT];
	struct spread of_case, of_group; /* the figure in each repeat */
};

/* When the parts of one step, host and so on were measured. */
struct depth_times {
	struct time_cover cover;
	uint32_t stamped;
	double longest;
	double pause; /* the longest between two readings */
};

/* One term of the current sample, and of the one before it in its lane. */
struct sum_cell {
	double sum, previous;
	int64_t previous_time;
	uint64_t previous_lane;
	uint32_t count;
	bool cumulative;
};

struct summer {
	const struct input_census *census;
	VEC(struct input_tally) tallies;
	VEC(struct computed_input) computed; /* those whose inputs the stream has */
	struct part_queue queue;
	const struct sample_part *part; /* the sample's last */
	struct depth_times times[DEPTH_COUNT];
	struct monitor_holes holes;
	int64_t hole_end; /* of the lane's latest */
	float shares[MAX_VARIANTS];
	struct part_head head; /* of the sample */
	uint64_t group_order;
	uint8_t group_rank;
	uint64_t lane; /* counts them, from 1 */
	int64_t lane_time;
	double step_time;
	size_t step_timed; /* samples with a time; 2 also for one that is not shared */
	struct sum_cell cells[MAX_VARIANTS][TERM_COUNT];
	VEC(struct input_reading) touched;
	bool core[INPUT_COUNT];
	/* Of the sample. Inputs that are not a core's are under the first variant. */
	bool has[MAX_VARIANTS][INPUT_COUNT];
	double inputs[MAX_VARIANTS][INPUT_COUNT];
	double areas[INPUT_COUNT]; /* under a level, since its previous reading */
	double gaps[INPUT_COUNT];
	struct sorter *figures;
	struct buf out_key, out;
};

static void summer_free(struct summer *s)
{
	for (size_t i = 0; i < DEPTH_COUNT; i++)
		time_cover_release(&s->times[i].cover);
	part_queue_release(&s->queue);
	vec_release(&s->tallies);
	vec_release(&s->computed);
	vec_release(&s->touched);
	buf_release(&s->out_key);
	buf_release(&s->out);
	free(s);
}
DEFINE_AUTO(struct summer, summer_free);

static void plan(struct summer *s, bool by_variant)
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
					 (struct input_tally){ f, v ? v : ALL_VARIANTS });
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

static double first_operand(const struct summer *s, size_t variant, const struct formula *f)
{
	return input_of(s, variant, f->a) *
	       (f->method == BY_WEIGHTED ? input_of(s, variant, f->b) : 1);
}

static void operands(const struct summer *s, const struct input_tally *t, double *a, double *b)
{
	const struct formula *f = t->formula;
	size_t found = 0;

	*a = first_operand(s, t->variant % ALL_VARIANTS, f);
	*b = input_of(s, t->variant % ALL_VARIANTS, f->b);
	/* A PMU's cycles passed in its share of the time. */
	if (t->variant != ALL_VARIANTS && f->b >= IN_TASK_CLOCK && f->b <= IN_CPU_CLOCK)
		*b *= s->shares[t->variant];
	if (t->variant != ALL_VARIANTS || !s->core[f->a])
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

static void add_pair(struct sums *sums, double a, double b)
{
	if (isnan(a) || isnan(b))
		return;
	sums->a += a;
	sums->b += b;
	sums->lanes = 1;
}

static void add_loose(struct sums *sums, double a, double b)
{
	sums->has_loose_a |= !isnan(a);
	sums->loose_a += isnan(a) ? 0 : a;
	sums->loose_b += isnan(b) ? 0 : b;
}

static void tally_sample(struct summer *s, struct input_tally *t)
{
	struct sums *lane = &t->at[DEPTH_LANE];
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
		add_pair(lane, a, b > 0 ? b : NAN);
		break;
	case BY_POOLED:
		if (s->head.has_lane)
			add_loose(step, a, b);
		else
			add_pair(lane, a, b > 0 ? b : NAN);
		break;
	case BY_RATE:
		if (time > 0 || gap > 0)
			add_pair(lane, a, time > 0 ? time : gap);
		else
			add_loose(step, a, NAN);
		break;
	case BY_INTEGRAL:
		if (time > 0 || gap > 0)
			add_pair(lane, time > 0 ? a * time : s->areas[t->formula->a], 0);
		else
			add_loose(step, a, NAN);
		break;
	case BY_TOTAL:
	case BY_SPAN:
	case BY_IMBALANCE:
		add_pair(lane, a, a);
		break;
	case BY_LEVEL:
	case BY_MEAN:
	case BY_SHORTFALL:
		add_pair(lane, a * weight, weight);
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

static void end_sample(struct summer *s)
{
	memset(s->has, 0, s->census->variant_count * sizeof(s->has[0]));
	memset(s->gaps, 0, sizeof(s->gaps));
	pass_gap(s);
	vec_each(at, &s->touched)
		use_cell(s, *at);
	s->touched.len = 0;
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
}

/* Pairs what the step's samples could not pair by themselves. */
static void settle_step(const struct summer *s, enum method method, struct sums *step)
{
	if (!step->has_loose_a)
		return;
	if (method == BY_POOLED && step->loose_b > 0)
		add_pair(step, step->loose_a, step->loose_b);
	if (method == BY_INTEGRAL && s->step_timed == 1 && s->step_time > 0)
		add_pair(step, step->loose_a * s->step_time, 0);
	if (method == BY_RATE && s->step_timed == 1 && s->step_time > 0) {
		add_pair(step, step->loose_a, 0);
		step->b = s->step_time;
	}
}

static void merge(enum method method, bool side_by_side, struct sums *to, const struct sums *from)
{
	if (!from->lanes)
		return;
	if (method == BY_IMBALANCE && side_by_side) {
		to->a = MAX(to->a, from->a);
		to->b += from->b;
		to->lanes += from->lanes;
	} else if (method == BY_IMBALANCE) {
		double mean = from->b / (double)from->lanes + to->b / (double)MAX(to->lanes, 1);

		to->a += from->a;
		to->lanes = MAX(to->lanes, from->lanes);
		to->b = mean * (double)to->lanes;
	} else if (method == BY_LEVEL && side_by_side) {
		double level = from->a / from->b + (to->lanes ? to->a / to->b : 0);

		to->b = MAX(to->b, from->b);
		to->a = level * to->b;
		to->lanes = 1;
	} else {
		bool longest = side_by_side && (method == BY_RATE || method == BY_SPAN);

		add_pair(to, from->a, longest ? 0 : from->b);
		to->b = longest ? MAX(to->b, from->b) : to->b;
	}
}

/* Not finite if there is none. */
static double result(const struct formula *f, const struct sums *sums)
{
	if (!sums->lanes)
		return NAN;
	switch (f->method) {
	case BY_TOTAL:
	case BY_INTEGRAL:
		return sums->a;
	case BY_SPAN:
		return sums->b;
	case BY_SHORTFALL:
		return 1 - f->factor * sums->a / sums->b;
	case BY_IMBALANCE:
		if (sums->lanes < 2 || sums->b <= 0)
			return NAN;
		return MAX(sums->a * (double)sums->lanes / sums->b - 1, 0);
	default:
		/* A CPU that cannot count an operation reports 0 of them: try the next formula. */
		if (sums->a == 0 && slice_starts(slice_of(f->unit), S("FLOP")))
			return NAN;
		return f->factor * sums->a / sums->b;
	}
}

/*
 * The parts have been merged as if they ran side by side. If together they took clearly longer than
 * the longest, they did not.
 */
static void lay_out_in_time(struct summer *s, enum depth depth)
{
	struct depth_times *times = &s->times[depth];
	double all = times->stamped > 1 ? time_cover_seconds(&times->cover) : 0;

	if (all <= 1.1 * times->longest + MAX(START_SLACK, times->pause))
		return;
	vec_each(t, &s->tallies) {
		enum method method = t->formula->method;
		struct sums *sums = &t->at[depth];

		if (sums->stamped != times->stamped)
			continue;
		if (method == BY_RATE || method == BY_SPAN || method == BY_LEVEL)
			sums->b *= all / times->longest;
		if (method == BY_LEVEL)
			sums->a = sums->exposure / all * sums->b;
		if (method == BY_IMBALANCE)
			sums->lanes = 0;
	}
}

/* Hands the times up. Gives the seconds that they cover, if others may have run beside them. */
static double end_times(struct summer *s, enum depth depth)
{
	struct depth_times *times = &s->times[depth];
	struct depth_times *above = &s->times[depth - 1];
	double seconds = 0;

	if (depth == DEPTH_LANE || depth == DEPTH_HOST)
		seconds = time_cover_seconds(&times->cover);
	if (depth == DEPTH_LANE && seconds <= 0 && s->lane_time != TIME_NONE) {
		seconds = LONE_READING;
		time_cover_add_run(&times->cover, s->lane_time, seconds);
	}
	if (depth >= DEPTH_HOST) {
		time_cover_merge(&above->cover, &times->cover);
		above->stamped += seconds > 0;
		above->longest = MAX(above->longest, seconds);
		above->pause = MAX(above->pause, times->pause);
	}
	time_cover_clear(&times->cover);
	*times = (struct depth_times){ times->cover };
	return seconds;
}

/* Averages the case's repeats. The spread of a ratio over several cases is not known. */
static void end_case(struct input_tally *t)
{
	enum method method = t->formula->method;
	struct sums *sums = &t->at[DEPTH_CASE];
	bool is_first = !t->of_group.count;

	if (!t->of_case.count)
		return;
	sums->a /= (double)t->of_case.count;
	sums->b /= (double)t->of_case.count;
	spread_sum(&t->of_group, t->of_case);
	if (!is_first && method != BY_TOTAL && method != BY_INTEGRAL && method != BY_SPAN)
		t->of_group.squares = NAN;
	t->of_case = (struct spread){ 0 };
}

static void end_depth(struct summer *s, enum depth depth)
{
	if (depth == DEPTH_STEP || depth == DEPTH_REPEAT)
		lay_out_in_time(s, depth);

	double seconds = end_times(s, depth);

	vec_each(t, &s->tallies) {
		struct sums *sums = &t->at[depth];

		if (depth == DEPTH_STEP)
			settle_step(s, t->formula->method, sums);
		else if (depth == DEPTH_REPEAT && isfinite(result(t->formula, sums)))
			spread_add(&t->of_case, result(t->formula, sums));
		else if (depth == DEPTH_CASE)
			end_case(t);
		if (seconds > 0 && sums->lanes) {
			sums[-1].stamped++;
			sums[-1].exposure += sums->a / sums->b * seconds;
		}
		merge(t->formula->method, depth == DEPTH_LANE || depth == DEPTH_HOST, &sums[-1],
		      sums);
		*sums = (struct sums){ 0 };
	}
	if (depth == DEPTH_STEP)
		s->step_timed = 0;
	s->lane++;
	s->lane_time = s->hole_end = TIME_NONE;
	part_queue_start_lane(&s->queue);
}

static int put_figure(struct summer *s, const struct input_tally *t, double value,
		      struct spread repeats, struct error *err)
{
	bool of_variant = t->variant != ALL_VARIANTS;
	struct summed_figure figure = { (size_t)(t->formula - formulas), value, repeats };
	struct slice labels = s->part->keys[DEPTH_GROUP];

	s->out_key.len = s->out.len = 0;
	put_fixed(&s->out_key, of_variant ? MAX(s->group_rank, RANK_OF_VARIANTS) : s->group_rank,
		  1);
	put_fixed(&s->out_key, s->group_order, sizeof(uint64_t));
	buf_add(&s->out, (struct slice){ (const char *)&figure, sizeof(figure) });
	buf_add(&s->out, labels);
	if (of_variant && labels.len)
		buf_addc(&s->out, ',');
	if (of_variant)
		buf_add(&s->out, buf_slice(&s->census->variants[t->variant].labels));
	return sorter_add(s->figures, buf_slice(&s->out_key), buf_slice(&s->out), err);
}

static int end_group(struct summer *s, struct error *err)
{
	const struct input_tally *last = NULL;
	double energy = NAN;
	double runtime = NAN;
	uint64_t timed_repeats = 0;

	vec_each(t, &s->tallies) {
		const struct formula *f = t->formula;
		double value =
			f->method == BY_DELAY ? energy * runtime : result(f, &t->at[DEPTH_GROUP]);
		struct spread repeats = f->method == BY_DELAY
						? (struct spread){ timed_repeats, value, NAN }
						: t->of_group;

		t->at[DEPTH_GROUP] = (struct sums){ 0 };
		t->of_group = (struct spread){ 0 };
		if (!isfinite(value) || (last && last->variant == t->variant &&
					 !strcmp(last->formula->metric, f->metric)))
			continue;
		energy = strcmp(f->metric, "energy_j") != 0 ? energy : value;
		runtime = f->method == BY_SPAN ? value : runtime;
		timed_repeats = f->method == BY_SPAN ? repeats.count : timed_repeats;
		last = t;
		TRY(put_figure(s, t, value, repeats, err));
	}
	return 0;
}

/* Ends the sample, and all that holds it down from `depth`. */
static int end_from(struct summer *s, size_t depth, struct error *err)
{
	end_sample(s);
	for (size_t i = DEPTH_LANE; i >= MAX(depth, DEPTH_CASE); i--)
		end_depth(s, (enum depth)i);
	return depth == DEPTH_GROUP ? end_group(s, err) : 0;
}

static void take_readings(struct summer *s, struct slice rest)
{
	for (struct input_reading r; rest.len >= sizeof(r); rest = slice_from(rest, sizeof(r))) {
		memcpy(&r, rest.ptr, sizeof(r));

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

static int take_part(struct summer *s, const struct sample_part *part, struct error *err)
{
	size_t same = s->part ? parts_share(s->part, part) : 0;
	bool shared = same == DEPTH_COUNT && s->head.shares_time;

	if (s->part && same < DEPTH_COUNT)
		TRY(end_from(s, same, err));
	s->part = part;
	s->head = part->head;
	s->head.shares_time |= shared;
	s->group_order = same ? MIN(s->group_order, s->head.order) : s->head.order;
	s->group_rank = same ? MIN(s->group_rank, s->head.rank) : s->head.rank;
	take_readings(s, part->readings);
	return 0;
}

int sum_parts(struct sorter *parts, const struct input_census *census, bool by_variant,
	      struct sorter *figures, struct monitor_holes *holes, struct error *err)
{
	AUTO(summer_free_p) struct summer *s = NEW(struct summer);
	const struct sample_part *part;
	int found;

	s->census = census;
	s->queue.sorted = parts;
	s->figures = figures;
	s->lane = 1;
	s->lane_time = s->hole_end = TIME_NONE;
	plan(s, by_variant);
	while ((found = part_queue_next(&s->queue, &part, err)) > 0) {
		TRY(take_part(s, part, err));
		if (s->queue.taken % 1024 == 0)
			TRY(cancel_check(err));
	}
	if (!found && s->part)
		found = end_from(s, DEPTH_GROUP, err);
	*holes = s->holes;
	return found;
}

#include "metrics/derived_sums.h"

#include "base/cancel.h"
#include "metrics/derived_keys.h"
#include "metrics/derived_summer.h"

/* In seconds: how far clocks and starts may differ, and how long a lone reading holds. */
enum { START_SLACK = 2, LONE_READING = 3600 };

static void summer_free(struct summer *s)
{
	for (size_t i = 0; i < DEPTH_COUNT; i++)
		time_cover_release(&s->times[i].cover);
	part_queue_release(&s->queue);
	vec_release(&s->tallies);
	vec_release(&s->computed);
	vec_release(&s->touched);
	buf_release(&s->group);
	buf_release(&s->out_key);
	buf_release(&s->out);
	free(s);
}
DEFINE_AUTO(struct summer, summer_free);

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
	t->total += sums->a;
	/* A ratio of two counts stays that of all the counts. */
	if (method != BY_PAIRED && method != BY_POOLED) {
		sums->a /= (double)t->of_case.count;
		sums->b /= (double)t->of_case.count;
	}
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

		if (depth > t->deepest)
			continue;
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
	struct summed_figure figure = { (size_t)(t->formula - formulas), value, t->total, repeats };
	struct slice labels = buf_slice(&s->group);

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
	vec_each(t, &s->tallies)
		t->total = 0;
	return 0;
}

/* Ends the sample, and all that holds it down from `depth`. */
static int end_from(struct summer *s, size_t depth, struct error *err)
{
	summer_end_sample(s);
	for (size_t i = DEPTH_LANE; i >= MAX(depth, DEPTH_CASE); i--)
		end_depth(s, (enum depth)i);
	return depth == DEPTH_GROUP ? end_group(s, err) : 0;
}

static int take_part(struct summer *s, const struct sample_part *part, struct error *err)
{
	size_t same = part->shared;
	bool shared = same == DEPTH_COUNT && s->head.shares_time;

	if (s->part && same < DEPTH_COUNT)
		TRY(end_from(s, same, err));
	if (!same)
		buf_set(&s->group, buf_slice(&part->group));
	s->part = part;
	s->head = part->head;
	s->head.shares_time |= shared;
	s->group_order = same ? MIN(s->group_order, s->head.arrival) : s->head.arrival;
	s->group_rank = same ? MIN(s->group_rank, s->head.rank) : s->head.rank;
	summer_take_readings(s, part);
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
	summer_plan(s, by_variant);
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

#include "metrics/scaling.h"

#include <math.h>

#include "base/sorter.h"
#include "metrics/trials.h"
#include "stats/sort_key.h"

enum { MOST_PLACES = 100000 };

void scaling_release(struct scaling_curves *s)
{
	intern_release(&s->texts);
	vec_release(&s->points);
}

struct timing {
	const struct snapshot *snapshot;
	struct slice label;
	struct sweep *sweep;
	struct profile *trial; /* in hand */
	struct buf group;
	struct interner places; /* a value, its settings and its serials */
	VEC(struct spread) runtimes;
	bool has_repeats;
};

static void timing_release(struct timing *t)
{
	sweep_free_p(&t->sweep);
	intern_release(&t->places);
	vec_release(&t->runtimes);
	buf_release(&t->group);
}

static int enter_sample(const struct value *value, void *context, struct error *err)
{
	struct timing *t = context;
	struct sweep_place place = sweep_locate(t->sweep, value);

	if (!place.value.len)
		return 0;
	t->group.len = 0;
	put_text(&t->group, place.others);
	put_text(&t->group, place.value);
	put_text(&t->group, place.settings);
	put_text(&t->group, place.serials);
	TRY(profile_set_group(t->trial, buf_slice(&t->group), err));
	return 1;
}

static int add_run(struct profile *trial, const struct run *run, void *context, struct error *err)
{
	struct timing *t = context;
	enum sweep_run kind = sweep_enter(t->sweep, run);
	struct sample_grouping grouping = { enter_sample, t, t->label, kind == SWEEP_BY_ROW,
					    kind == SWEEP_BY_ROW };

	t->trial = trial;
	return kind == SWEEP_ABSENT ? 0
				    : profile_add_grouped(trial, t->snapshot, run, &grouping, err);
}

static int take_runtime(const struct profile_row *row, void *context, struct error *err)
{
	struct timing *t = context;
	struct spread runtime = row->forms[AS_SUM].repeats;
	struct wire group = { row->group };

	if (!row->is_derived || !slice_eq(row->metric, S("runtime_s")) || !runtime.count)
		return 0;
	get_text(&group);

	uint32_t id = intern(&t->places, group.in);

	if (id == MOST_PLACES)
		return error_set(err, EFBIG, "the runs have too many settings; add a key");
	if (id == t->runtimes.len)
		vec_push(&t->runtimes, (struct spread){ 0 });
	runtime.mean = number_real(row->forms[AS_SUM].number);
	spread_merge(&t->runtimes.at[id], runtime);
	t->has_repeats |= t->runtimes.at[id].count > 1;
	return 0;
}

static int end_trial(struct profile *trial, UNUSED const struct slice *labels, void *context,
		     struct error *err)
{
	return profile_each(trial, take_runtime, context, err);
}

/* Where nothing else is repeated, serials only number the repeats. */
static int sort_places(const struct timing *t, struct interner *texts, struct sorter *out,
		       struct error *err)
{
	AUTO_BUF settings = { 0 };
	AUTO_BUF key = { 0 };
	AUTO_BUF record = { 0 };

	for (uint32_t id = 0; id < t->runtimes.len; id++) {
		struct wire place = { intern_text(&t->places, id) };
		struct slice value = get_text(&place);

		buf_set(&settings, get_text(&place));

		struct slice serials = get_text(&place);

		if (t->has_repeats && serials.len)
			buf_printf(&settings, "%s%.*s", settings.len ? "," : "", FMT(serials));
		key.len = record.len = 0;
		put_name_key(&key, buf_slice(&settings));
		put_name_key(&key, value);
		put_uint(&record, intern(texts, buf_slice(&settings)));
		put_uint(&record, intern(texts, value));
		put_uint(&record, id);
		TRY(sorter_add(out, buf_slice(&key), buf_slice(&record), err));
	}
	return 0;
}

static int list_points(struct scaling_curves *s, const struct timing *t, struct error *err)
{
	AUTO(sorter_free_p) struct sorter *places = sorter_new(SORTER_MEMORY);
	struct wire record = { 0 };
	int found;

	TRY(sort_places(t, &s->texts, places, err));
	while ((found = sorter_next(places, &(struct slice){ 0 }, &record.in, err)) > 0) {
		struct slice settings = intern_text(&s->texts, (uint32_t)get_uint(&record));
		struct slice value = intern_text(&s->texts, (uint32_t)get_uint(&record));
		bool is_new = !s->curves || !slice_eq(vec_last(&s->points)->settings, settings);

		s->curves += is_new;
		if (is_new || !slice_eq(vec_last(&s->points)->value, value))
			vec_push(&s->points,
				 (struct scaling_point){ settings, value, sweep_amount(value) });
		spread_merge(&vec_last(&s->points)->runtime, t->runtimes.at[get_uint(&record)]);
	}
	return found;
}

/* Beside other curves, a speedup of 1 for a lone point would look like a finding. */
static void work_out_speedups(struct scaling_curves *s)
{
	const struct scaling_point *first = s->points.at;

	vec_each(point, &s->points) {
		first = slice_eq(first->settings, point->settings) ? first : point;

		bool is_alone = s->curves > 1 && (first == vec_last(&s->points) ||
						  !slice_eq(first[1].settings, first->settings));

		point->speedup = is_alone ? NAN : first->runtime.mean / point->runtime.mean;
		point->efficiency = point->speedup * first->amount / point->amount;
	}
}

int scaling_measure(struct scaling_curves *s, struct value_scope scope, struct slice label,
		    struct error *err)
{
	AUTO(timing_release) struct timing t = { scope.snapshot, label };

	TRY(sweep_survey(scope, label, &t.sweep, err));
	TRY(trials_each(scope, S(""),
			&(struct trial_visitor){ DERIVED_GIVEN, add_run, end_trial, &t }, err));
	TRY(list_points(s, &t, err));
	work_out_speedups(s);
	return 0;
}

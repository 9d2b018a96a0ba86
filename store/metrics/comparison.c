#include "metrics/comparison.h"

#include <math.h>

struct trial_result {
	uint32_t side;
	uint32_t label_sets[LABEL_DETAILS];
	bool adds;
	struct estimate forms[ESTIMATE_FORMS];
};

/* A metric in one unit. */
struct metric_results {
	bool is_derived;
	uint32_t name;
	VEC(struct trial_result) results;
};

struct metric_name_use {
	bool is_derived, has_number;
	uint32_t first_row;
};

struct comparison {
	struct interner keys; /* of the rows: name, unit and whether it is derived */
	VEC(struct metric_results) rows;
	struct interner names;
	VEC(struct metric_name_use) uses;
	struct interner label_sets;
	struct trial_result trial; /* that is being added */
	struct buf key;
};

struct comparison *comparison_new(void)
{
	return NEW(struct comparison);
}

void comparison_free(struct comparison *c)
{
	vec_each(row, &c->rows)
		vec_release(&row->results);
	vec_release(&c->rows);
	vec_release(&c->uses);
	intern_release(&c->keys);
	intern_release(&c->names);
	intern_release(&c->label_sets);
	buf_release(&c->key);
	free(c);
}

static int add_result(const struct profile_row *row, void *context, UNUSED struct error *err)
{
	struct comparison *c = context;

	c->key.len = 0;
	put_metric(&c->key, (struct metric){ row->metric, row->unit, row->is_derived });

	uint32_t id = intern(&c->keys, buf_slice(&c->key));
	uint32_t name = intern(&c->names, row->metric);

	if (id == c->rows.len)
		vec_push(&c->rows, (struct metric_results){ row->is_derived, name });
	if (name == c->uses.len)
		vec_push(&c->uses, (struct metric_name_use){ .first_row = id });
	c->uses.at[name].is_derived |= row->is_derived;
	c->uses.at[name].has_number |= row->has_number;
	c->trial.adds = row->adds;
	memcpy(c->trial.forms, row->forms, sizeof(row->forms));
	if (row->has_number)
		vec_push(&c->rows.at[id].results, c->trial);
	return 0;
}

int comparison_add(struct comparison *c, uint32_t side, struct profile *profile,
		   const struct slice *labels, struct error *err)
{
	c->trial.side = side;
	for (size_t i = 0; i < LABEL_DETAILS; i++)
		c->trial.label_sets[i] = intern(&c->label_sets, labels[i]);
	return profile_each(profile, add_result, c, err);
}

int comparison_add_run(struct comparison *c, uint32_t side, const struct snapshot *snapshot,
		       const struct run *run, struct error *err)
{
	AUTO(profile_free_p) struct profile *profile = profile_new(DERIVED_WHOLE);

	TRY(profile_add_run(profile, snapshot, run, err));
	return comparison_add(c, side, profile, (struct slice[]){ S(""), S("") }, err);
}

/* The trials of one side that have one set of labels. */
struct label_set_sum {
	struct spread repeats;
	double sum; /* of their numbers, each times its repeats */
	uint64_t trials;
	struct number last;
};

struct row_sums {
	const struct metric_results *row;
	uint32_t sides[2];
	size_t form, set_count;
	struct label_set_sum (*sets)[2];
};

/* With LABEL_DETAILS, all of a side's trials are one set. */
static void sum_sets(struct row_sums *s, size_t detail)
{
	memset(s->sets, 0, s->set_count * sizeof(*s->sets));
	vec_each(result, &s->row->results) {
		const struct estimate *e = &result->forms[s->form];

		for (size_t i = 0; i < 2; i++) {
			struct label_set_sum *set =
				&s->sets[detail < LABEL_DETAILS ? result->label_sets[detail] : 0]
					[i];

			if (result->side != s->sides[i])
				continue;
			spread_merge(&set->repeats, e->repeats);
			set->sum += number_real(e->number) * (double)e->repeats.count;
			set->trials++;
			set->last = e->number;
		}
	}
}

static bool both_have(const struct row_sums *s, size_t set)
{
	return s->sets[set][0].trials && s->sets[set][1].trials;
}

/*
 * Tells trials apart by all their labels, unless that leaves no repeats: then the labels that we
 * do not know to be settings may only number the repeats. Gives whether any set is on both sides.
 */
static bool choose_sets(struct row_sums *s)
{
	for (size_t detail = 0; detail < LABEL_DETAILS; detail++) {
		bool is_shared = false;
		bool is_repeated = false;

		sum_sets(s, detail);
		for (size_t i = 0; i < s->set_count; i++) {
			is_shared |= both_have(s, i);
			is_repeated |=
				s->sets[i][0].repeats.count > 1 || s->sets[i][1].repeats.count > 1;
		}
		if (is_shared && (is_repeated || detail == BY_SETTINGS))
			return true;
	}
	sum_sets(s, LABEL_DETAILS);
	return false;
}

static struct compared_side sum_side(const struct row_sums *s, size_t side, bool only_shared,
				     struct mean_of_means *means)
{
	struct compared_side out = { 0 };
	uint64_t trials = 0;
	double sum = 0;

	for (size_t i = 0; i < s->set_count; i++) {
		const struct label_set_sum *set = &s->sets[i][side];

		if (!set->trials || (only_shared && !both_have(s, i)))
			continue;
		means_add(means, set->repeats);
		sum += set->sum / (double)set->repeats.count;
		trials += set->trials;
		out.number = set->last;
	}
	if (trials > 1 && isfinite(sum))
		out.number = number_near(sum / (double)means->means);
	out.repeats = isfinite(sum) || trials == 1 ? means->repeats : 0;
	out.stddev = means_stddev(means);
	return out;
}

static void compare_row(struct row_sums *s, struct compared_metric *out)
{
	struct mean_of_means means[2] = { 0 };

	s->form = AS_SUM;
	vec_each(result, &s->row->results)
		s->form = result->adds ? s->form : AS_MEAN;

	bool only_shared = choose_sets(s);

	for (size_t i = 0; i < 2; i++)
		out->sides[i] = sum_side(s, i, only_shared, &means[i]);
	out->p = means_welch(&means[0], &means[1]);
}

/* A derived metric stands for the quantity of its name. One without numbers has a single row. */
static bool is_shown(const struct comparison *c, uint32_t id)
{
	const struct metric_results *row = &c->rows.at[id];
	const struct metric_name_use *use = &c->uses.at[row->name];

	return row->is_derived == use->is_derived &&
	       (row->results.len || (!use->has_number && use->first_row == id));
}

int comparison_each(const struct comparison *c, uint32_t a, uint32_t b,
		    int (*visit)(const struct compared_metric *row, void *context,
				 struct error *err),
		    void *context, struct error *err)
{
	size_t set_count = intern_count(&c->label_sets) + 1;
	AUTO_FREE struct label_set_sum(*sets)[2] = xcalloc(set_count, sizeof(*sets));

	for (int derived = 1; derived >= 0; derived--) {
		for (uint32_t id = 0; id < c->rows.len; id++) {
			struct metric metric =
				get_metric(&(struct wire){ intern_text(&c->keys, id) });
			struct compared_metric row = { metric.name, metric.unit, derived };

			if (c->rows.at[id].is_derived != derived || !is_shown(c, id))
				continue;
			compare_row(
				&(struct row_sums){ &c->rows.at[id], { a, b }, 0, set_count, sets },
				&row);
			TRY(visit(&row, context, err));
		}
	}
	return 0;
}

struct repeated_sum {
	struct metric quantity;
	double mean; /* or NaN */
};

static int take_mean(const struct profile_row *row, void *context, UNUSED struct error *err)
{
	struct repeated_sum *s = context;
	struct slice name = slice_eq(row->metric, S("runtime_s")) ? S("runtime") : row->metric;

	if (row->has_number && row->forms[AS_SUM].repeats.count > 1 &&
	    slice_eq(name, s->quantity.name) && slice_eq(row->unit, s->quantity.unit))
		s->mean = number_real(row->forms[AS_SUM].number);
	return 0;
}

int average_over_repeats(const struct snapshot *snapshot, const struct run *run,
			 struct metric quantity, double *sum, struct error *err)
{
	enum { LONG_TABLE = 100000 };
	struct repeated_sum s = { quantity, NAN };

	if (run_size(run).values >= LONG_TABLE)
		return 0;

	AUTO(profile_free_p) struct profile *profile = profile_new(DERIVED_WHOLE);

	TRY(profile_add_run(profile, snapshot, run, err));
	TRY(profile_each(profile, take_mean, &s, err));
	*sum = isnan(s.mean) ? *sum : s.mean;
	return !isnan(s.mean);
}

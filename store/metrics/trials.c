#include "metrics/trials.h"

#include "base/sorter.h"

struct trial_search {
	const struct snapshot *snapshot;
	struct slice varied;
	struct sorter *runs; /* names, by their sets of labels and then by trial */
};

static int by_label_name(const void *a, const void *b)
{
	return slice_compare(((const struct sample_label *)a)->name,
			     ((const struct sample_label *)b)->name);
}

static int note_run(const struct run *run, void *context, struct error *err)
{
	struct trial_search *s = context;
	AUTO(common_labels_release) struct common_labels labels = { 0 };
	AUTO_BUF all = { 0 };
	AUTO_BUF settings = { 0 };
	AUTO_BUF trial = { 0 };
	AUTO_BUF key = { 0 };
	bool is_rank = false;

	TRY(common_labels_of_run(&labels, s->snapshot, run, err));
	vec_sort(&labels.list, by_label_name);
	vec_each(label, &labels.list) {
		is_rank |= label->role == (LABEL_OF_FILE | LABEL_LANE);
		if (!(label->role & LABEL_OF_FILE) || label->role & LABEL_LANE ||
		    slice_eq(label->name, s->varied))
			continue;
		put_label(label->role & LABEL_REPEAT ? &trial : &all, label->name, label->text);
		if (column_role_of(label->name) & LABEL_CASE)
			put_label(&settings, label->name, label->text);
	}
	put_label(&trial, S("job"), buf_slice(&run->job.text));
	if (!run->job.text.len && !is_rank)
		put_label(&trial, S("run"), slice_of(run->name));
	put_text(&key, buf_slice(&all));
	put_text(&key, buf_slice(&settings));
	buf_add(&key, buf_slice(&trial));
	return sorter_add(s->runs, buf_slice(&key), slice_of(run->name), err);
}

static int end_trial(const struct trial_visitor *visitor, struct profile *profile, struct slice key,
		     struct error *err)
{
	struct wire w = { key };
	struct slice labels[LABEL_DETAILS];

	labels[BY_ALL_LABELS] = get_text(&w);
	labels[BY_SETTINGS] = get_text(&w);
	return visitor->end(profile, labels, visitor->context, err);
}

int trials_each(struct value_scope scope, struct slice varied, const struct trial_visitor *visitor,
		struct error *err)
{
	AUTO(sorter_free_p) struct sorter *runs = sorter_new(SORTER_MEMORY);
	AUTO_BUF trial = { 0 };
	AUTO_RUN run = { 0 };
	struct slice key;
	struct slice name;

	TRY(scope_runs_each(scope, note_run, &(struct trial_search){ scope.snapshot, varied, runs },
			    err));

	int found = sorter_next(runs, &key, &name, err);

	while (found > 0) {
		AUTO(profile_free_p) struct profile *profile = profile_new(visitor->detail);

		for (buf_set(&trial, key); found > 0 && slice_eq(key, buf_slice(&trial));
		     found = sorter_next(runs, &key, &name, err)) {
			TRY(run_named(scope.snapshot, name, &run, err));
			run_choose(&run, scope.choice);
			TRY(visitor->add(profile, &run, visitor->context, err));
		}
		TRY(found);
		TRY(end_trial(visitor, profile, buf_slice(&trial), err));
	}
	return found;
}

struct side_feed {
	const struct snapshot *snapshot;
	struct comparison *comparison;
	uint32_t side;
};

static int add_run(struct profile *trial, const struct run *run, void *context, struct error *err)
{
	const struct side_feed *f = context;

	return profile_add_run(trial, f->snapshot, run, err);
}

static int add_trial(struct profile *trial, const struct slice *labels, void *context,
		     struct error *err)
{
	const struct side_feed *f = context;

	return comparison_add(f->comparison, f->side, trial, labels, err);
}

int trials_add(struct comparison *c, uint32_t side, struct value_scope scope, struct slice varied,
	       struct error *err)
{
	struct side_feed feed = { scope.snapshot, c, side };

	return trials_each(scope, varied,
			   &(struct trial_visitor){ DERIVED_WHOLE, add_run, add_trial, &feed },
			   err);
}

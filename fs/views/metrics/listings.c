#include "fs/views/metrics/listings.h"

#include <math.h>

#include "base/sorter.h"
#include "fs/views/metrics/metrics.h"
#include "metrics/sweep.h"
#include "stats/sort_key.h"

int list_in_order(struct rendering *rendering, enum node_kind kind, const struct interner *texts,
		  struct error *err)
{
	AUTO(sorter_free_p) struct sorter *sorted = sorter_new(SORTER_MEMORY);
	AUTO_BUF order = { 0 };
	struct slice text;
	int found;

	for (uint32_t i = 0; i < intern_count(texts); i++) {
		order.len = 0;
		put_name_key(&order, intern_text(texts, i));
		TRY(sorter_add(sorted, buf_slice(&order), intern_text(texts, i), err));
	}
	while ((found = sorter_next(sorted, &(struct slice){ 0 }, &text, err)) > 0)
		TRY(rendering_list(rendering, kind, text, err));
	return found;
}

/* The labels that some values have. */
struct label_survey {
	struct interner pairs, names;
	VEC(struct label_counts { uint32_t values, amounts; }) counts; /* for each name */
};

static void survey_release(struct label_survey *s)
{
	intern_release(&s->pairs);
	intern_release(&s->names);
	vec_release(&s->counts);
}

static struct sample_label split_pair(struct slice pair)
{
	struct sample_label label = { .text = pair };

	slice_cut(&label.text, '=', &label.name);
	return label;
}

static int survey_labels(struct label_survey *s, struct value_scope scope, unsigned roles,
			 struct error *err)
{
	TRY(scope_labels(scope, roles, &s->pairs, err));
	for (uint32_t i = 0; i < intern_count(&s->pairs); i++) {
		struct sample_label label = split_pair(intern_text(&s->pairs, i));
		uint32_t name = intern(&s->names, label.name);

		if (name == s->counts.len)
			vec_push(&s->counts, (struct label_counts){ 0 });
		s->counts.at[name].values += label.text.len > 0;
		s->counts.at[name].amounts += !isnan(sweep_amount(label.text));
	}
	return 0;
}

/* Replaces `out`. */
static struct slice join(struct buf *out, struct slice first, char middle, struct slice last)
{
	buf_set(out, first);
	buf_addc(out, middle);
	buf_add(out, last);
	return buf_slice(out);
}

int scaling_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO(survey_release) struct label_survey s = { 0 };
	AUTO(intern_release) struct interner entries = { 0 };
	AUTO_BUF name = { 0 };

	TRY(survey_labels(&s, node_scope(dir), LABEL_CASE, err));
	for (uint32_t i = 0; i < s.counts.len; i++) {
		if (s.counts.at[i].amounts < 2 || s.counts.at[i].values > MOST_SWEEP_POINTS)
			continue;
		intern(&entries, join(&name, intern_text(&s.names, i), '.', S("tsv")));
		intern(&entries, join(&name, intern_text(&s.names, i), '.', S("svg")));
	}
	return list_in_order(rendering, NODE_FILE, &entries, err);
}

/* For a label that the path has chosen by: the values that could stand in place of its own. */
static int add_other_values(struct interner *entries, const struct label_survey *own,
			    struct value_scope scope, struct slice name, struct error *err)
{
	AUTO_DROP struct value_choice *without = choice_drop_label(scope.choice, name);
	AUTO(intern_release) struct interner texts = { 0 };
	AUTO_BUF pair = { 0 };

	scope.choice = without;
	TRY(scope_key_texts(scope, (struct value_key){ KEY_LABEL, name }, &texts, err));
	for (uint32_t i = 0; i < intern_count(&texts); i++) {
		join(&pair, name, '=', intern_text(&texts, i));
		if (intern_find(&own->pairs, buf_slice(&pair)) == INTERN_NONE)
			intern(entries, buf_slice(&pair));
	}
	return 0;
}

struct run_listing {
	const struct run *own;
	struct interner *entries;
};

static int add_other_run(const struct run *run, void *context, UNUSED struct error *err)
{
	const struct run_listing *l = context;

	if (strcmp(run->name, l->own->name) != 0)
		intern(l->entries, slice_of(run->name));
	return 0;
}

int compare_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO(survey_release) struct label_survey s = { 0 };
	AUTO(intern_release) struct interner entries = { 0 };
	struct value_scope scope = node_scope(dir);

	TRY(survey_labels(&s, scope, LABEL_CASE | LABEL_REGION | LABEL_LANE | LABEL_DEVICE, err));
	for (uint32_t i = 0; i < intern_count(&s.pairs); i++) {
		struct sample_label label = split_pair(intern_text(&s.pairs, i));

		if (label.text.len && s.counts.at[intern_find(&s.names, label.name)].values > 1)
			intern(&entries, intern_text(&s.pairs, i));
	}
	for (uint32_t i = 0; i < intern_count(&s.names); i++)
		if (choice_names_label(scope.choice, intern_text(&s.names, i)))
			TRY(add_other_values(&entries, &s, scope, intern_text(&s.names, i), err));
	if (scope.run)
		TRY(chosen_runs_each(scope.snapshot, scope.choice, add_other_run,
				     &(struct run_listing){ scope.run, &entries }, err));
	return list_in_order(rendering, NODE_FILE, &entries, err);
}

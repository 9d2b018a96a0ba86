#include "metrics/derived_inputs.h"

bool term_matches(const struct formula_term *term, const struct quantity *q)
{
	struct slice name = buf_slice(&q->name);

	if (!slice_eq(slice_of(term->unit), buf_slice(&q->unit)))
		return false;
	if (*term->name == '*')
		return !q->known && !quantity_is_limit(q);
	if (term->input == IN_OTHER_TIME)
		name = quantity_stem(q);
	return slice_eq_nocase(slice_of(term->name), name);
}

const struct formula *formula_named(struct slice metric)
{
	for (const struct formula *f = formulas; f < formulas + FORMULA_COUNT; f++)
		if (slice_eq(slice_of(f->metric), metric))
			return f;
	return NULL;
}

/* NULL after the metric's last. */
static const struct formula *next_formula(const struct formula *f)
{
	return f + 1 < formulas + FORMULA_COUNT && !strcmp(f[1].metric, f->metric) ? f + 1 : NULL;
}

const char *formula_sole_level(const struct formula *first)
{
	for (size_t i = 0; i < TERM_COUNT && first->method == BY_MEAN && !next_formula(first); i++)
		if (terms[i].input == first->a && terms[i].flags & TERM_LEVEL)
			return terms[i].name;
	return NULL;
}

struct named_inputs named_inputs_of(const struct run *run)
{
	struct named_inputs inputs = { .has[IN_NONE] = true };
	AUTO_QUANTITY q = { 0 };

	for (size_t i = 0; i < run->stats.len; i++) {
		catalogue_identify(run_metric(run, i), &q);
		for (const struct formula_term *term = terms; term < terms + TERM_COUNT; term++) {
			if (!run->stats.at[i].count || !term_matches(term, &q))
				continue;
			inputs.has[term->input] = true;
			inputs.has[IN_TIME] |= term->input <= IN_OTHER_TIME ||
					       term->input == IN_TASK_CLOCK ||
					       term->input == IN_CPU_CLOCK;
			inputs.has[IN_GAP] |= term->flags & TERM_LEVEL ||
					      run_metric(run, i).flags & METRIC_CUMULATIVE;
		}
	}
	for (const struct computed_input *c = computed_inputs; c < computed_inputs + COMPUTED_COUNT;
	     c++)
		inputs.has[c->input] |= inputs.has[c->a] && inputs.has[c->b];
	return inputs;
}

bool named_inputs_may_give(const struct named_inputs *inputs, const struct formula *first)
{
	if (first->method == BY_DELAY)
		return named_inputs_may_give(inputs, formula_named(S("energy_j")));
	for (const struct formula *f = first; f; f = next_formula(f))
		if (inputs->has[f->a] && inputs->has[f->b])
			return true;
	return false;
}

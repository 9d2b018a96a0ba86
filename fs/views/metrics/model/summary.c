/* model/TARGET/summary */
#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "fs/views/metrics/model/model.h"
#include "fs/views/screen.h"

enum { MOST_RANKED = 8, NAME_WIDTH = 36, BAR_WIDTH = 30, MOST_LINES = 3 };

__attribute__((format(printf, 2, 3))) static void say(struct buf *out, const char *fmt, ...)
{
	AUTO_BUF text = { 0 };
	va_list args;

	va_start(args, fmt);
	buf_vprintf(&text, fmt, args);
	va_end(args);
	screen_wrap(out, buf_slice(&text), 0, MOST_LINES);
}

static void put_title(struct buf *out, const struct model *m, const struct model_plan *plan)
{
	const struct plan_column *target = &plan->columns.at[plan->target];
	AUTO_FREE char *unit = *target->unit ? xprintf(" (%s)", target->unit) : xstrdup("");

	if (plan->run)
		say(out, "Model of %s%s in %s", target->name, unit, plan->run->name);
	else
		say(out, "Model of %s%s over %" PRIu64 " run%s", target->name, unit,
		    m->observations.runs, plural(m->observations.runs));
	buf_addc(out, '\n');
}

static void put_refusal(struct buf *out, const struct model *m)
{
	uint64_t rows = m->observations.training + m->observations.held_out;

	if (m->predictor.outcome == MODEL_TOO_FEW_ROWS)
		say(out,
		    "No model: too few rows. The target has a value in %" PRIu64 " row%s, which "
		    "leaves %zu for training, and at least %d are needed. Every fifth row is held "
		    "out, and a row with gaps in its inputs is not used.",
		    rows, plural(rows), m->predictor.rows.count, LEAST_TRAINING_ROWS);
	else if (m->predictor.outcome == MODEL_CONSTANT)
		say(out, "No model: the target is the same in every training row.");
	else
		say(out, "No model: no counter, setting or clock frequency varies in the rows that "
			 "have the "
			 "target. from/A,B/ names other inputs.");
}

static void put_errors(struct buf *out, const struct model_score *score, const struct predictor *p)
{
	if (!score->rows) {
		say(out, "Held-out error   unknown: no held-out row can be predicted and compared");
		return;
	}
	say(out, "Held-out error   %.2f%% (mean absolute, over %" PRIu64 " row%s)",
	    100 * score->errors.value, score->rows, plural(score->rows));
	if (score->errors.of_terms != score->errors.value)
		say(out,
		    "Terms alone      %.2f%% (as coefficients.tsv has them, with no correction)",
		    100 * score->errors.of_terms);
	say(out, "Frequency alone  %.2f%%%s", 100 * score->errors.baseline,
	    p->fit.frequency == NO_COLUMN ? " (a constant, as no frequency varies)" : "");
	if (score->errors.value >= score->errors.baseline)
		say(out, "The counters do not improve on that, so do not rely on the ranking.");
}

/* What to expect for a program that is not among the rows. */
static void put_new_programs(struct buf *out, const struct model *m, const struct holdout *h,
			     const struct model_plan *plan)
{
	AUTO_BUF path = { 0 };

	escape_name(&path, slice_of(plan->columns.at[h->column].name));
	/* If one program has nearly all the rows, no fit is left to predict those. */
	if (h->score.rows > 2 * m->score.rows)
		say(out, "New programs     %.2f%% (frequency alone %.2f%%), in holdout/%s/",
		    100 * h->score.errors.value, 100 * h->score.errors.baseline, buf_string(&path));
	else
		say(out, "New programs     unknown: too few rows remain in holdout/%s/",
		    buf_string(&path));
}

static void put_rows(struct buf *out, const struct model *m)
{
	const struct observations *o = &m->observations;
	const struct training_rows *r = &m->predictor.rows;
	uint64_t missing = o->rows - o->training - o->held_out;

	say(out, "Rows             %zu fitted, %" PRIu64 " held out (every fifth)", r->count,
	    o->held_out);
	if (r->sampled < o->training)
		say(out, "Sampled          evenly, %" PRIu64 " of the %" PRIu64 " training rows",
		    r->sampled, o->training);
	if (missing || r->sampled > r->count || r->sparse)
		say(out,
		    "Left out         %" PRIu64 " rows without the target; %" PRIu64
		    " rows and %zu inputs with gaps",
		    missing, r->sampled - r->count, r->sparse);
}

static void put_form(struct buf *out, const struct fit *fit, const struct model_plan *plan)
{
	const struct model_form *form = &fit->form;
	AUTO_BUF shapes = { 0 };

	for (size_t i = 0; i < form->shape_count; i++) {
		int power = form->shapes[i].power;

		buf_printf(&shapes, "%s%s", i ? " and " : "",
			   form->shapes[i].root ? "sqrt(x)" : "x");
		if (power > 1)
			buf_printf(&shapes, "*f^%d", power);
		else
			buf_adds(&shapes, (const char *[]){ "/f", "", "*f" }[power + 1]);
	}
	say(out, "Form             %s, where x is a counter%s%s", buf_string(&shapes),
	    form->divisor == NO_COLUMN ? "" : " divided by ",
	    form->divisor == NO_COLUMN ? "" : plan->columns.at[form->divisor].name);
}

/* A bar: the terms of one input together, or the error for one value of a label. */
struct rank {
	char *name;
	double share;
};

typedef VEC(struct rank) rank_list;

static void ranks_release(rank_list *ranks)
{
	vec_each(rank, ranks)
		free(rank->name);
	vec_release(ranks);
}

static int by_share(const void *a, const void *b)
{
	return COMPARE(((const struct rank *)b)->share, ((const struct rank *)a)->share);
}

static void put_rank(struct buf *out, const struct rank *rank, double full)
{
	buf_adds(out, "  ");
	screen_repeat(out, " ", NAME_WIDTH - screen_fit(out, slice_of(rank->name), NAME_WIDTH));
	buf_printf(out, " %5.1f%% ", 100 * rank->share);
	screen_repeat(out, "█", (size_t)(BAR_WIDTH * rank->share / full));
	screen_end_row(out);
}

static size_t count_counters(const struct fit *fit)
{
	size_t count = 0;

	vec_each(term, &fit->terms) {
		const struct model_term *first = fit->terms.at;

		while (first->counter != term->counter)
			first++;
		count += first == term && term->counter != NO_COLUMN;
	}
	return count;
}

static void put_inputs(struct buf *out, const struct predictor *p, const struct model_plan *plan)
{
	if (count_counters(&p->fit))
		put_form(out, &p->fit, plan);
	if (p->fit.frequency != NO_COLUMN)
		say(out, "Frequency (f)    %s", plan->columns.at[p->fit.frequency].name);
	if (p->counters)
		say(out,
		    "Counters         %zu kept of %zu; PCA finds %.0f%% of their variance in %zu "
		    "component%s",
		    count_counters(&p->fit), p->counters, 100 * VARIANCE_KEPT, p->fit.components,
		    plural(p->fit.components));
}

/* Puts the largest first. */
static void put_ranks(struct buf *out, rank_list *ranks, const char *more)
{
	vec_sort(ranks, by_share);
	for (size_t i = 0; i < MIN(ranks->len, MOST_RANKED); i++)
		put_rank(out, &ranks->at[i], fmax(ranks->at[0].share, 1));
	if (ranks->len > MOST_RANKED)
		buf_printf(out, "  and %zu more%s\n", ranks->len - MOST_RANKED, more);
}

static void put_ranking(struct buf *out, const struct fit *fit, const struct model_plan *plan)
{
	AUTO(ranks_release) rank_list ranks = { 0 };

	vec_each(term, &fit->terms) {
		size_t column =
			term->counter == NO_COLUMN && term->power ? fit->frequency : term->counter;
		AUTO_BUF name = { 0 };
		size_t i = 0;

		if (column == NO_COLUMN)
			put_term_name(&name, plan, term);
		else
			buf_adds(&name, plan->columns.at[column].name);
		while (i < ranks.len && strcmp(ranks.at[i].name, buf_string(&name)) != 0)
			i++;
		if (i == ranks.len)
			vec_push(&ranks, (struct rank){ xstrdup(buf_string(&name)) });
		ranks.at[i].share += term->share;
	}
	buf_adds(out, "\nShare of the prediction\n");
	put_ranks(out, &ranks, " in coefficients.tsv");
}

static char *value_name(const struct model *m, const struct plan_column *column, double value)
{
	if (isnan(value))
		return xstrdup("(none)");
	return column->is_text ? slice_dup(intern_text(&m->observations.texts, (uint32_t)value))
			       : xprintf("%.15g", value);
}

/* The summary in holdout/LABEL/. */
static void put_holdout(struct buf *out, const struct model *m, const struct holdout *h,
			const struct model_plan *plan)
{
	const struct plan_column *column = &plan->columns.at[h->column];
	AUTO(ranks_release) rank_list ranks = { 0 };
	uint64_t rows = m->observations.training + m->observations.held_out;

	say(out, "Each row is predicted by a fit that saw no row with its %s.", column->name);
	put_errors(out, &h->score, &m->predictor);
	say(out, "Fits             %zu, each without %s", h->fold_count,
	    h->values.count > h->fold_count ? "a tenth of the values" : "one value");
	if (h->score.rows < rows)
		say(out,
		    "Left out         %" PRIu64
		    " rows: no fit, gaps in the inputs, or a target of 0",
		    rows - h->score.rows);
	for (size_t i = 0; i < h->values.count; i++)
		if (h->of_values[i].rows)
			vec_push(&ranks, (struct rank){ value_name(m, column, h->values.values[i]),
							h->of_values[i].errors.value });
	if (!ranks.len)
		return;
	buf_addc(out, '\n');
	say(out, "Error by %s%s", column->name,
	    h->of_values[LISTED_VALUES].rows ? ", among its first values" : "");
	put_ranks(out, &ranks, "");
}

static int summary_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_SHOWN shown = { 0 };
	AUTO_DROP struct holdout *programs = NULL;
	const struct model_plan *plan = node_plan(node);
	struct buf *out = rendering_text(rendering);

	TRY(node_shown_model(node, &shown, err));

	const struct model *m = shown.model;

	put_title(out, m, plan);
	if (m->predictor.outcome != MODEL_FITTED) {
		put_refusal(out, m);
		return 0;
	}
	if (shown.holdout) {
		put_holdout(out, m, shown.holdout, plan);
		return 0;
	}
	put_errors(out, &m->score, &m->predictor);
	if (m->program != NO_COLUMN) {
		TRY(node_holdout(node, m, m->program, &programs, err));
		put_new_programs(out, m, programs, plan);
	}
	put_rows(out, m);
	put_inputs(out, &m->predictor, plan);
	put_ranking(out, &m->predictor.fit, plan);
	return 0;
}

const struct node_type model_summary_file = { NODE_FILE, .render = summary_render };

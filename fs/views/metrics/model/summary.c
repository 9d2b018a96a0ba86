/* model/TARGET/summary */
#include <inttypes.h>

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

static const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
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

	if (m->outcome == MODEL_TOO_FEW_ROWS)
		say(out,
		    "No model: too few rows. The target has a value in %" PRIu64 " row%s, which "
		    "leaves %zu for training, and at least %d are needed. Every fifth row is held "
		    "out, and a row with gaps in its inputs is not used.",
		    rows, plural(rows), m->rows, LEAST_TRAINING_ROWS);
	else if (m->outcome == MODEL_CONSTANT)
		say(out, "No model: the target is the same in every training row.");
	else
		say(out, "No model: no counter or clock frequency varies in the rows that have the "
			 "target. from/A,B/ names other inputs.");
}

static void put_errors(struct buf *out, const struct model *m)
{
	if (!m->judged) {
		say(out, "Held-out error   unknown: no held-out row can be predicted and compared");
		return;
	}
	say(out, "Held-out error   %.2f%% (mean absolute, over %" PRIu64 " row%s)", 100 * m->error,
	    m->judged, plural(m->judged));
	say(out, "Frequency alone  %.2f%%%s", 100 * m->baseline_error,
	    m->fit.frequency == NO_COLUMN ? " (a constant, as no frequency varies)" : "");
	if (m->error >= m->baseline_error)
		say(out, "The counters do not improve on that, so do not rely on the ranking.");
}

static void put_rows(struct buf *out, const struct model *m)
{
	const struct observations *o = &m->observations;
	uint64_t missing = o->rows - o->training - o->held_out;

	say(out, "Rows             %zu fitted, %" PRIu64 " held out (every fifth)", m->rows,
	    o->held_out);
	if (m->sampled < o->training)
		say(out, "Sampled          evenly, %" PRIu64 " of the %" PRIu64 " training rows",
		    m->sampled, o->training);
	if (missing || m->sampled > m->rows || m->sparse)
		say(out,
		    "Left out         %" PRIu64 " rows without the target; %" PRIu64
		    " rows and %zu inputs with gaps",
		    missing, m->sampled - m->rows, m->sparse);
}

static void put_form(struct buf *out, const struct model *m, const struct model_plan *plan)
{
	const struct model_form *form = &m->fit.form;
	const char *base = "raw";
	AUTO_BUF scaling = { 0 };

	if (form->divisor != NO_COLUMN)
		base = plan->columns.at[form->divisor].cycles ? "per cycle" : "per unit of time";
	for (size_t i = 0; i < form->power_count && (form->power_count > 1 || form->powers[0]);
	     i++) {
		int power = form->powers[i];

		buf_adds(&scaling, i ? " and " : ", times ");
		if (power > 1)
			buf_printf(&scaling, "f^%d", power);
		else
			buf_adds(&scaling, (const char *[]){ "1/f", "1", "f" }[power + 1]);
	}
	say(out, "Form             counters %s%s; rows weighted %s", base, buf_string(&scaling),
	    form->relative ? "by 1/target" : "equally");
	if (m->fit.frequency != NO_COLUMN)
		say(out, "Frequency (f)    %s", plan->columns.at[m->fit.frequency].name);
}

/* The terms of one input together. */
struct rank {
	const char *name;
	double share;
};

static int by_share(const void *a, const void *b)
{
	return COMPARE(((const struct rank *)b)->share, ((const struct rank *)a)->share);
}

static void put_rank(struct buf *out, const struct rank *rank)
{
	buf_adds(out, "  ");
	screen_repeat(out, " ", NAME_WIDTH - screen_fit(out, slice_of(rank->name), NAME_WIDTH));
	buf_printf(out, " %5.1f%% ", 100 * rank->share);
	screen_repeat(out, "█", (size_t)(BAR_WIDTH * rank->share));
	screen_end_row(out);
}

static void put_ranking(struct buf *out, const struct model *m, const struct model_plan *plan)
{
	AUTO_FREE VEC(struct rank) ranks = { 0 };
	size_t kept = 0;

	vec_each(term, &m->fit.terms) {
		size_t column = term->counter == NO_COLUMN && term->power ? m->fit.frequency
									  : term->counter;
		const char *name =
			column == NO_COLUMN ? "intercept" : plan->columns.at[column].name;
		size_t i = 0;

		while (i < ranks.len && strcmp(ranks.at[i].name, name) != 0)
			i++;
		if (i == ranks.len) {
			vec_push(&ranks, (struct rank){ name });
			kept += term->counter != NO_COLUMN;
		}
		ranks.at[i].share += term->share;
	}
	vec_sort(&ranks, by_share);
	say(out,
	    "Counters         %zu kept of %zu; PCA finds %.0f%% of their variance in %zu "
	    "component%s",
	    kept, m->counters, 100 * VARIANCE_KEPT, m->fit.components, plural(m->fit.components));
	buf_adds(out, "\nShare of the prediction\n");
	for (size_t i = 0; i < MIN(ranks.len, MOST_RANKED); i++)
		put_rank(out, &ranks.at[i]);
	if (ranks.len > MOST_RANKED)
		buf_printf(out, "  and %zu more in coefficients.tsv\n", ranks.len - MOST_RANKED);
}

static int summary_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct model *model = NULL;
	struct buf *out = rendering_text(rendering);

	TRY(node_model(node, &model, err));
	put_title(out, model, node_plan(node));
	if (model->outcome != MODEL_FITTED) {
		put_refusal(out, model);
		return 0;
	}
	put_errors(out, model);
	put_rows(out, model);
	put_form(out, model, node_plan(node));
	put_ranking(out, model, node_plan(node));
	return 0;
}

const struct node_type model_summary_file = { NODE_FILE, .render = summary_render };

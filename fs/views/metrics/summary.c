/* by-run/RUN/summary */
#include <inttypes.h>
#include <math.h>

#include "base/units.h"
#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/metrics.h"
#include "fs/views/screen.h"
#include "fs/views/summary.h"
#include "metrics/catalogue.h"

enum { NAME_WIDTH = 24, VALUE_WIDTH = 16, MOST_METRICS = 6, SHORT_LIST = 6 };

static const char *const usual[] = { "ipc", "runtime_s", "energy_j", "llc_miss_ratio",
				     "branch_miss_ratio" };

static void put_cell(struct buf *out, struct slice text, size_t width)
{
	screen_repeat(out, " ", width + 1 - screen_fit(out, text, width));
}

static void put_row(struct buf *out, struct slice name, struct slice value, struct slice note)
{
	buf_adds(out, "  ");
	put_cell(out, name, NAME_WIDTH);
	put_cell(out, value, VALUE_WIDTH);
	screen_fit(out, note, SCREEN_WIDTH - NAME_WIDTH - VALUE_WIDTH - 4);
	screen_end_row(out);
}

static void put_amount(struct buf *out, double value, struct slice unit)
{
	bool scaled =
		slice_eq(unit, S("Hz")) || slice_eq(unit, S("B/s")) || slice_eq(unit, S("FLOP/s"));
	size_t steps = 0;

	for (; scaled && value >= 1000 && steps < strlen("kMGTP"); steps++)
		value /= 1000;
	out->len = 0;
	buf_printf(out, fabs(value) >= 1e4 && fabs(value) < 1e10 ? "%.0f " : "%.5g ", value);
	if (steps)
		buf_addc(out, "kMGTP"[steps - 1]);
	buf_add(out, unit);
}

static void put_sole_fact(struct buf *out, const char *what, const struct sole *sole)
{
	if (sole->several)
		buf_printf(out, ", several %ss", what);
	else if (sole->text.len)
		buf_printf(out, ", %s %.*s", what, FMT(buf_slice(&sole->text)));
}

static void put_heading(struct buf *out, const struct run *run)
{
	AUTO_BUF text = { 0 };
	struct run_size size = run_size(run);

	buf_adds(out, "Run ");
	screen_fit_end(out, slice_of(run->name), SCREEN_WIDTH - strlen("Run "));
	screen_end_row(out);
	buf_printf(&text, "%.*s: %" PRIu64 " value%s of %" PRIu64 " metric%s",
		   FMT(buf_slice(&run->format)), size.values, plural(size.values), size.metrics,
		   plural(size.metrics));
	if (size.missing)
		buf_printf(&text, " (%" PRIu64 " missing)", size.missing);
	put_sole_fact(&text, "job", &run->job);
	put_sole_fact(&text, "host", &run->host);
	screen_wrap(out, buf_slice(&text), 2, 2);
}

/* What the tool said about the run, which readers keep as labels of its first sample. */
static int put_subject(struct buf *out, const struct node *node, const struct run *run,
		       struct error *err)
{
	static const char *const names[] = { "command", "application", "system", "process" };
	AUTO(values_close_p) struct values *values = values_open(node->snapshot, run);
	AUTO_BUF text = { 0 };
	const struct value *value;
	int found = values_next(values, &value, err);

	for (size_t i = 0; found > 0 && i < value->label_count; i++)
		for (size_t k = 0; k < COUNT_OF(names); k++)
			if (slice_eq_nocase(value->labels[i].name, slice_of(names[k])))
				buf_printf(&text, "%s%s %.*s", text.len ? ", " : "first ", names[k],
					   FMT(value->labels[i].text));
	if (text.len)
		screen_wrap(out, buf_slice(&text), 2, 2);
	return found;
}

/* Gives how many, and notes which of the usual ones came. */
static int put_figures(struct buf *out, struct derivation *d, bool came[], struct error *err)
{
	AUTO_BUF amount = { 0 };
	struct figure figure;
	uint64_t repeats = 0;
	int count = 0;
	int found;

	while ((found = derivation_next(d, &figure, err)) > 0) {
		if (!count++)
			buf_adds(out, "\nDerived, for the whole run\n");
		repeats = MAX(repeats, figure.repeats.count);
		put_amount(&amount, figure.value, slice_of(figure.unit));
		put_row(out, slice_of(figure.metric), buf_slice(&amount), slice_of(figure.formula));
		for (size_t i = 0; i < COUNT_OF(usual); i++)
			came[i] |= !strcmp(usual[i], figure.metric);
	}
	if (repeats > 1)
		buf_printf(out, "  These are averages over %" PRIu64 " repeats.\n", repeats);

	struct monitor_holes holes = derivation_holes(d);

	if (holes.count)
		buf_printf(out,
			   "  Time and energy leave out %s gap%s in the readings, of up to %s.\n",
			   human_count(holes.count).text, plural(holes.count),
			   human_duration((uint64_t)holes.longest).text);
	return found < 0 ? found : count;
}

static void put_averages(struct buf *out, const struct run *run)
{
	static const struct quantity plain = { .scale = { 1, 0 } };
	AUTO_BUF amount = { 0 };
	AUTO_BUF note = { 0 };
	size_t shown = 0;

	for (size_t i = 0; i < run->stats.len && shown < MOST_METRICS; i++) {
		const struct stats *t = &run->stats.at[i];
		struct metric metric = run_metric(run, i);

		if (!t->count || !run_counts(run, metric))
			continue;
		if (!shown++)
			buf_adds(out, "\nFirst metrics (stats.tsv has all)\n");
		put_amount(&amount, quantity_real(&plain, t->sum) / (double)t->count, metric.unit);
		note.len = 0;
		if (t->count > 1)
			buf_printf(&note, "mean of %" PRIu64, t->count);
		put_row(out, metric.name, buf_slice(&amount), buf_slice(&note));
	}
}

static void put_absences(struct buf *out, const struct derivation *d, const bool came[])
{
	AUTO_BUF text = { 0 };

	for (size_t i = 0; i < COUNT_OF(usual); i++) {
		if (came[i])
			continue;
		if (!text.len)
			buf_adds(out, "\nNot derived\n");
		text.len = 0;
		buf_printf(&text, "%s: ", usual[i]);
		derivation_explain(d, usual[i], &text);
		screen_wrap(out, buf_slice(&text), 2, 2);
	}
}

static void put_negatives(struct buf *out, const struct run *run)
{
	AUTO_QUANTITY q = { 0 };
	AUTO_BUF text = { 0 };

	for (size_t i = 0; i < run->stats.len; i++) {
		const struct stats *t = &run->stats.at[i];

		if (!t->count || t->min.digits >= 0)
			continue;
		catalogue_identify(run_metric(run, i), &q);
		if (!q.additive)
			continue;
		buf_printf(&text, "%s%.*s (", text.len ? ", " : "", FMT(run_metric(run, i).name));
		number_print(&text, t->min);
		buf_addc(&text, ')');
	}
	if (text.len) {
		buf_adds(out, "\nWarning: negative counts, from which nothing is derived\n");
		screen_wrap(out, buf_slice(&text), 2, 2);
	}
}

static int summary_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(derivation_free_p) struct derivation *d = derivation_new(DERIVED_WHOLE);
	const struct run *run = node_run(node);
	struct buf *out = rendering_text(rendering);
	bool came[COUNT_OF(usual)] = { 0 };

	TRY(derivation_add_run(d, node->snapshot, run, err));
	put_heading(out, run);
	TRY(put_subject(out, node, run, err));

	int figures = put_figures(out, d, came, err);

	if (figures < 0)
		return figures;
	if (figures < SHORT_LIST)
		put_averages(out, run);
	put_absences(out, d, came);
	put_negatives(out, run);
	summary_add_choices(&run_dir, out);
	return 0;
}

const struct node_type run_summary_file = { .kind = NODE_FILE, .render = summary_render };

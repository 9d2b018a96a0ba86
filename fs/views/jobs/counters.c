#include "fs/views/jobs/counters.h"

#include "base/escape.h"
#include "base/units.h"
#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/metrics.h"
#include "metrics/catalogue.h"
#include "metrics/job_findings.h"
#include "metrics/job_run.h"
#include "metrics/named_values.h"

enum { HEADLINES = 4 };

int job_enter_counters(const struct node *dir, UNUSED struct node *child, struct error *err)
{
	return job_check_run(dir->snapshot, dir->data, err);
}

/* As the statistics of one value. */
static void put_figure_row(struct buf *out, const struct figure *figure)
{
	put_text_cell(out, slice_of(figure->metric));
	put_text_cell(out, slice_of(figure->unit));
	buf_adds(out, "1\t0");
	for (int cell = 0; cell < 4; cell++) {
		buf_addc(out, '\t');
		figure_print(out, figure->value);
	}
	buf_addc(out, '\n');
}

struct increases {
	const struct run *run;
	struct stats *stats; /* for each of its metrics */
	struct buf key;
};

static void increases_release(struct increases *all)
{
	free(all->stats);
	buf_release(&all->key);
}

static int add_increase(const struct value *value, void *context, UNUSED struct error *err)
{
	struct increases *all = context;

	all->key.len = 0;
	put_metric(&all->key, value->metric);

	struct stats *t = &all->stats[intern_find(&all->run->metrics, buf_slice(&all->key))];

	if (value->missing)
		t->missing++;
	else
		stats_add(t, &value->number);
	return 0;
}

static int write_increases(struct rendering *rendering, const struct snapshot *snapshot,
			   const struct run *run, struct error *err)
{
	AUTO(increases_release)
	struct increases all = { run, xcalloc(run->stats.len + 1, sizeof(struct stats)) };
	AUTO_BUF name = { 0 };

	TRY(run_increases_each(snapshot, run, add_increase, &all, err));
	for (size_t i = 0; i < run->stats.len; i++) {
		struct metric metric = run_metric(run, i);

		if (!all.stats[i].count)
			continue;
		name.len = 0;
		buf_printf(&name, "increase(%.*s)", FMT(metric.name));
		put_stats_row(rendering_text(rendering),
			      (struct metric){ buf_slice(&name), metric.unit }, &all.stats[i]);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

static int metrics_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(derivation_free_p) struct derivation *d = derivation_new(DERIVED_WHOLE);
	AUTO_RUN run = { 0 };
	struct figure figure;
	int found;

	TRY(job_run(node->snapshot, node->data, &run, err));
	TRY(write_stats(rendering, &run, err));
	TRY(write_increases(rendering, node->snapshot, &run, err));
	TRY(derivation_add_run(d, node->snapshot, &run, err));
	while ((found = derivation_next(d, &figure, err)) > 0)
		put_figure_row(rendering_text(rendering), &figure);
	return found;
}

const struct node_type job_metrics_file = { NODE_FILE, .render = metrics_render };

static int add_side(struct comparison *c, uint32_t side, const struct node *node, struct error *err)
{
	AUTO_RUN run = { 0 };

	TRY(job_run(node->snapshot, node->data, &run, err));
	return comparison_add_run(c, side, node->snapshot, &run, err);
}

static int compare_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(comparison_free_p) struct comparison *c = comparison_new();

	TRY(add_side(c, 0, node->parent, err));
	TRY(add_side(c, 1, node, err));
	return comparison_write(rendering, c, err);
}

static const struct node_type compare_file = { NODE_FILE, .render = compare_render };

static int compare_lookup(const struct node *dir, struct slice name, struct node *child,
			  struct error *err)
{
	AUTO_BUF plain = { 0 };
	struct job *other;

	unescape_name(&plain, name);
	TRY(job_find(dir->snapshot, buf_slice(&plain), &other, err));
	node_set_data(child, other);
	child->type = &compare_file;
	return job_check_run(dir->snapshot, other, err);
}

const struct node_type job_compare_dir = {
	NODE_DIR,
	.lookup = compare_lookup,
	.example = &(const struct entry){ "OTHER", "this job (a) beside another (b), and b / a",
					  &compare_file },
};

static void add_headline(struct buf *out, struct slice name, double value, struct slice unit)
{
	buf_printf(out, "%s%.*s %s%s%.*s", out->len ? ", " : "", FMT(name),
		   human_amount(value).text, unit.len ? " " : "", FMT(unit));
}

/* The sum of a cumulative counter's readings means nothing, so those are only counted. */
static int add_counters(struct buf *out, const struct snapshot *snapshot, const struct run *run,
			struct error *err)
{
	AUTO_QUANTITY q = { 0 };
	size_t shown = 0;
	size_t all = 0;

	for (size_t i = 0; i < run->stats.len; i++) {
		struct metric metric = run_metric(run, i);
		const struct stats *t = &run->stats.at[i];

		all += run_counts(run, metric);
		if (shown == HEADLINES || slice_eq(metric.name, S("interval")) || !t->count ||
		    !run_counts(run, metric) || metric.flags & METRIC_CUMULATIVE)
			continue;
		catalogue_identify(metric, &q);

		double value = quantity_real(&q, t->sum) / (q.additive ? 1 : (double)t->count);
		struct metric quantity = { buf_slice(&q.name), buf_slice(&q.unit) };
		int is_averaged =
			t->count > 1 && q.additive
				? average_over_repeats(snapshot, run, quantity, &value, err)
				: t->count > 1;

		TRY(is_averaged);
		add_headline(out, metric.name, value, quantity.unit);
		buf_adds(out, is_averaged ? " on average" : "");
		shown++;
	}
	if (all > shown)
		buf_printf(out, shown ? ", and %zu more" : "%zu in metrics.tsv", all - shown);
	return 0;
}

void job_headlines_release(struct job_headlines *h)
{
	buf_release(&h->counters);
	buf_release(&h->derived);
	buf_release(&h->idle_gpus);
	buf_release(&h->lagging_node);
}

int job_headlines(const struct node *node, struct job_headlines *out, struct error *err)
{
	AUTO(derivation_free_p) struct derivation *d = derivation_new(DERIVED_WHOLE);
	AUTO_RUN run = { 0 };
	struct figure figure;
	int found = job_run(node->snapshot, node->data, &run, err);

	if (found < 0)
		return found == -ENOENT ? 0 : found;
	TRY(add_counters(&out->counters, node->snapshot, &run, err));
	TRY(find_idle_gpus(node->snapshot, &run, &out->idle_gpus, err));
	TRY(find_lagging_node(node->snapshot, &run, &out->lagging_node, err));
	TRY(derivation_add_run(d, node->snapshot, &run, err));
	for (int n = 0; n < HEADLINES && (found = derivation_next(d, &figure, err)) > 0; n++)
		add_headline(&out->derived, slice_of(figure.metric), figure.value,
			     slice_of(figure.unit));
	return MIN(found, 0);
}

/* The directories, and the table of runs. */
#include "fs/views/metrics/metrics.h"

#include <inttypes.h>

#include "base/sorter.h"
#include "fs/views/keys/key.h"
#include "fs/views/metrics/by_name.h"
#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/hotspots.h"
#include "fs/views/metrics/model/model.h"
#include "fs/views/metrics/table.h"

struct run_rows {
	const struct snapshot *snapshot;
	struct sorter *rows;
};

static int gather_run(const struct run *run, void *context, struct error *err)
{
	AUTO_BUF row = { 0 };
	struct run_size size = run_size(run);

	put_text_cell(&row, slice_of(run->name));
	put_text_cell(&row, buf_slice(&run->format));
	put_text_cell(&row, buf_slice(&run->job.text));
	put_text_cell(&row, buf_slice(&run->host.text));
	buf_printf(&row, "%" PRIu64 "\t%" PRIu64 "\n", size.metrics, size.values);
	return sorter_add(((struct run_rows *)context)->rows, slice_of(run->name), buf_slice(&row),
			  err);
}

static int gather_chosen(const struct run *run, void *context, struct error *err)
{
	const struct snapshot *snapshot = ((struct run_rows *)context)->snapshot;
	AUTO_RUN chosen = { 0 };

	TRY(run_named(snapshot, slice_of(run->name), &chosen, err));
	run_choose(&chosen, run->choice);
	TRY(run_recount(snapshot, &chosen, err));
	return gather_run(&chosen, context, err);
}

/*
 * Writes the runs in order of name: as entries of a directory, with their earlier versions, or as
 * rows of a file.
 */
static int runs_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(sorter_free_p) struct sorter *rows = sorter_new(SORTER_MEMORY);
	struct run_rows all = { node->snapshot, rows };
	bool listing = node->type->kind == NODE_DIR;
	struct slice name;
	struct slice row;
	int found;

	if (node_scope(node).choice)
		TRY(scope_runs_each(node_scope(node), listing ? gather_run : gather_chosen, &all,
				    err));
	else
		TRY((listing ? runs_each_version : runs_each)(node->snapshot, gather_run, &all,
							      err));
	if (!listing)
		buf_adds(rendering_text(rendering), "run\tformat\tjob\thost\tmetrics\tvalues\n");
	while ((found = sorter_next(rows, &name, &row, err)) > 0) {
		if (listing)
			TRY(rendering_list(rendering, NODE_DIR, name, err));
		else
			buf_add(rendering_text(rendering), row);
		TRY(rendering_drain(rendering, err));
	}
	return found;
}

static const struct node_type runs_file = { .kind = NODE_FILE, .render = runs_render };

static const struct entry run_entries[] = {
	{ "summary", "the derived metrics, and why any usual one is missing", &run_summary_file },
	{ "derived.tsv", "IPC, miss ratios, energy and more: in all, then by region and so on",
	  &run_derived_file },
	{ "compare", "this run beside another", &run_compare_dir, .unlisted = true },
	{ "stats.tsv", "each metric's count, sum, minimum, maximum and average", &run_stats_file },
	{ "values.tsv", "every value, with its labels and the line that it came from",
	  &run_values_file },
	{ "table.tsv", "one row a sample, one column a metric", &run_table_file },
	{ "per-cycle.tsv", "the same, with counters and times divided by cycles",
	  &run_per_cycle_file },
	{ "hotspots.tsv", "its kernels or regions, longest first", &run_hotspots_file, true },
	{ "roofline.svg", "those against the device's peaks", &run_roofline_file, true },
	{ "model", "one metric explained by the counters", &run_models_dir, true },
	{ "by-name", "one of its metrics", &by_name_in_run_dir, .unlisted = true },
	{ "scaling", "its run time against a label or column", &scaling_dir, .unlisted = true },
	{ 0 },
};

const struct node_type run_dir = {
	.kind = NODE_DIR, .entries = run_entries, .lookup = keys_lookup, .chooser = &run_chooser
};

static int by_run_lookup(const struct node *dir, struct slice name, struct node *child,
			 struct error *err)
{
	child->type = &run_dir;
	return node_set_run(dir, name, child, err);
}

static const struct node_type by_run_dir = {
	.kind = NODE_DIR,
	.lookup = by_run_lookup,
	.example =
		&(const struct entry){ "RUN",
				       "the counters of one source; RUN@TIME is an earlier version",
				       &run_dir },
	.render = runs_render,
};

static int metric_run_lookup(const struct node *dir, struct slice name, struct node *child,
			     struct error *err)
{
	child->type = &metric_dir;
	return node_set_run(dir, name, child, err);
}

const struct node_type by_run_in_metric_dir = {
	.kind = NODE_DIR,
	.lookup = metric_run_lookup,
	.example = &(const struct entry){ "RUN/", "the same directory for one run" },
	.render = runs_render,
};

/* clang-format off */
#define RUNS_ENTRIES \
	{ "runs.tsv", "the sources that hold counters", &runs_file }, \
	{ "results.tsv", "each run's labels and derived metrics", &results_file, .unlisted = true }, \
	{ "compare", "these runs beside those with another label", &label_compare_dir, .unlisted = true }, \
	{ "scaling", "run time against a label, such as threads", &scaling_dir, .unlisted = true }, \
	{ "model", "one metric explained by the counters of these runs", &all_models_dir, .unlisted = true }, \
	{ "by-run", "counters by the source that they came from", &by_run_dir }, \
	{ "by-name", "each metric across runs, under one name for all tools", &by_name_dir }
/* clang-format on */

const struct node_type chosen_runs_dir = {
	.kind = NODE_DIR,
	.entries = (const struct entry[]){ RUNS_ENTRIES, { 0 } },
	.lookup = keys_lookup,
	.chooser = &runs_chooser,
};

static const struct entry metrics_entries[] = {
	RUNS_ENTRIES,
	{ 0 },
};

const struct node_type metrics_dir = {
	.kind = NODE_DIR,
	.entries = metrics_entries,
	.lookup = keys_lookup,
	.chooser = &runs_chooser,
};

/* Without entries of its own, README does not describe them a second time. */
const struct node_type job_metrics_dir = {
	.kind = NODE_DIR,
	.base = &chosen_runs_dir,
	.lookup = keys_lookup,
	.chooser = &runs_chooser,
};

/* The directories, and the table of runs. */
#include "fs/views/metrics/metrics.h"

#include <inttypes.h>

#include "base/escape.h"
#include "base/sorter.h"
#include "fs/views/metrics/by_name.h"
#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/model/model.h"
#include "fs/views/metrics/table.h"

static int gather_run(const struct run *run, void *rows, struct error *err)
{
	AUTO_BUF row = { 0 };
	struct run_size size = run_size(run);

	put_text_cell(&row, slice_of(run->name));
	put_text_cell(&row, buf_slice(&run->format));
	put_text_cell(&row, buf_slice(&run->job.text));
	put_text_cell(&row, buf_slice(&run->host.text));
	buf_printf(&row, "%" PRIu64 "\t%" PRIu64 "\n", size.metrics, size.values);
	return sorter_add(rows, slice_of(run->name), buf_slice(&row), err);
}

/* Writes the runs in order of name: as entries of a directory, with their earlier versions, or as
 * rows of a file. */
static int runs_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(sorter_free_p) struct sorter *rows = sorter_new(SORTER_MEMORY);
	bool listing = node->type->kind == NODE_DIR;
	struct slice name;
	struct slice row;
	int found;

	TRY((listing ? runs_each_version : runs_each)(node->snapshot, gather_run, rows, err));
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
	{ "model", "one metric explained by the counters", &run_models_dir, true },
	{ 0 },
};

static const struct node_type run_dir = { .kind = NODE_DIR, .entries = run_entries };

static void run_node_destroy(void *object)
{
	struct run_node *data = object;

	run_release(&data->run);
	free(data);
}

int node_set_run(const struct node *dir, struct slice name, struct node *child, struct error *err)
{
	AUTO_DROP struct run_node *data = NEW(struct run_node);
	AUTO_BUF plain = { 0 };

	shared_init(&data->shared, run_node_destroy);
	unescape_name(&plain, name);
	TRY(run_named(dir->snapshot, buf_slice(&plain), &data->run, err));
	child->cost += data->run.metrics.text.cap + data->run.stats.cap * sizeof(struct stats);
	node_set_data(child, TAKE(data));
	return 0;
}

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

static const struct entry metrics_entries[] = {
	{ "runs.tsv", "the sources that hold counters", &runs_file },
	{ "by-run", "counters by the source that they came from", &by_run_dir },
	{ "model", "one metric explained by the counters of all runs", &all_models_dir, true },
	{ "by-name", "each metric across runs, under one name for all tools", &by_name_dir },
	{ 0 },
};

const struct node_type metrics_dir = { .kind = NODE_DIR, .entries = metrics_entries };

#include "fs/views/metrics/by_name.h"

#include "base/escape.h"
#include "base/sorter.h"
#include "fs/views/keys/key.h"

struct run_visit {
	const struct node *node;
	struct rendering *rendering;
	const struct named_run *run;
};

int node_named_runs(const struct node *node, named_run_visitor *visit, void *context,
		    struct error *err)
{
	return scoped_runs_each(node_scope(node), node_metric(node), visit, context, err);
}

int node_named_stats(const struct node *node, struct unit_stats *out, struct error *err)
{
	return scoped_unit_stats(node_scope(node), node_metric(node), out, err);
}

struct slice commonest_unit(const struct unit_stats *all, uint64_t *others)
{
	struct slice unit = S("");
	uint64_t most = 0;

	*others = 0;
	for (uint32_t i = 0; i < all->stats.len; i++) {
		*others += MIN(all->stats.at[i].count, most);
		if (all->stats.at[i].count > most) {
			most = all->stats.at[i].count;
			unit = intern_text(&all->units, i);
		}
	}
	return unit;
}

static int put_value(const struct value *value, void *context, struct error *err)
{
	struct run_visit *v = context;
	struct buf *out = rendering_text(v->rendering);
	struct value shown = *value;

	shown.metric.name = node_metric_name(v->node);
	shown.number = number_trim(value->number);
	put_value_cells(out, &shown);
	put_text_cell(out, v->run->name);
	put_text_cell(out, value->metric.name);
	end_row(out);
	return rendering_drain(v->rendering, err);
}

static int put_values(const struct named_run *run, void *context, struct error *err)
{
	struct run_visit *v = context;

	v->run = run;
	return named_values_each(v->node->snapshot, run, put_value, v, err);
}

static int values_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	buf_adds(rendering_text(rendering),
		 "metric\tvalue\tunit\ttime\thost\tjob\tlabels\torigin\treason\trun\twritten_as\n");
	return node_named_runs(node, put_values, &(struct run_visit){ node, rendering }, err);
}

static int put_run_rows(const struct named_run *run, void *context, struct error *err)
{
	struct run_visit *v = context;
	struct buf *out = rendering_text(v->rendering);
	AUTO_UNIT_STATS t = { 0 };

	TRY(unit_stats_add(&t, v->node->snapshot, run, err));
	for (uint32_t i = 0; i < t.stats.len; i++) {
		put_stats_row(out, (struct metric){ run->name, intern_text(&t.units, i) },
			      &t.stats.at[i]);
		*vec_last(out) = '\t';
		put_text_cell(out, run->format);
		put_text_cell(out, run->job);
		put_text_cell(out, run->host);
		end_row(out);
	}
	return rendering_drain(v->rendering, err);
}

static int runs_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	buf_adds(rendering_text(rendering),
		 "run\tunit\tcount\tmissing\tsum\tmin\tmax\tavg\tformat\tjob\thost\n");
	return node_named_runs(node, put_run_rows, &(struct run_visit){ node, rendering }, err);
}

enum run_figure { SUM, MEAN, LEAST, MOST };

static const enum run_figure figures[] = { SUM, MEAN, LEAST, MOST };

static int figure_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_UNIT_STATS all = { 0 };

	TRY(node_named_stats(node, &all, err));

	uint32_t unit = unit_stats_sole(&all);

	if (unit >= all.stats.len) {
		buf_adds(rendering_text(rendering), "NA\n");
		return 0;
	}
	const struct stats *t = &all.stats.at[unit];
	const struct number numbers[] = { [SUM] = t->sum,
					  [MEAN] = number_divide(t->sum, t->count),
					  [LEAST] = t->min,
					  [MOST] = t->max };

	number_print(rendering_text(rendering),
		     number_trim(numbers[*(const enum run_figure *)node->row]));
	buf_addc(rendering_text(rendering), '\n');
	return 0;
}

static const struct node_type values_file = { NODE_FILE, .render = values_render };
static const struct node_type runs_file = { NODE_FILE, .render = runs_render };
static const struct node_type figure_file = { NODE_FILE, .render = figure_render };

static const struct entry metric_entries[] = {
	{ "values.tsv", "every value in base units; a rising counter's increases", &values_file },
	{ "runs.tsv", "their statistics in each run", &runs_file },
	{ "sum", "their sum, or NA if their units disagree", &figure_file, .row = &figures[SUM] },
	{ "avg", "their average", &figure_file, .row = &figures[MEAN] },
	{ "min", "the least", &figure_file, .row = &figures[LEAST] },
	{ "max", "the greatest", &figure_file, .row = &figures[MOST] },
	{ "plot.svg", "a chart over time, or of the runs", &metric_plot_file, .unlisted = true },
	{ "per", "its distribution in each group", &metric_per_dir, .unlisted = true },
	{ "by-run", "the same for one run", &by_run_in_metric_dir, .unlisted = true },
	{ "docs.tsv", "the pages of ingested manuals on it", &metric_docs_file, .unlisted = true },
	{ 0 },
};

const struct node_type metric_dir = { NODE_DIR, .entries = metric_entries, .lookup = keys_lookup,
				      .chooser = &metric_chooser };

/* Backups compare a link's target, so its mtime need not move. */
static int alias_render(const struct node *node, struct rendering *rendering,
			UNUSED struct error *err)
{
	escape_name(rendering_text(rendering), node_metric_name(node));
	return 0;
}

static const struct node_type alias_link = { NODE_LINK, .render = alias_render };

static int by_name_lookup(const struct node *dir, struct slice name, struct node *child,
			  struct error *err)
{
	struct metrics_node *data = node_fork(dir, child);
	AUTO_BUF plain = { 0 };

	unescape_name(&plain, name);
	TRY(scoped_metric_find(dir->snapshot, buf_slice(&plain), &data->metric, err));
	child->type =
		slice_eq(node_metric_name(child), buf_slice(&plain)) ? &metric_dir : &alias_link;
	return 0;
}

struct name_search {
	const struct snapshot *snapshot;
	struct interner written;
};

static void name_search_release(struct name_search *s)
{
	intern_release(&s->written);
}

static int note_names(const struct run *run, void *context, struct error *err)
{
	struct name_search *s = context;
	AUTO(values_close_p) struct values *values = values_open(s->snapshot, run);
	const struct value *value;
	int found;

	while ((found = values_next(values, &value, err)) > 0)
		if (run_counts(run, value->metric))
			intern(&s->written, value->metric.name);
	return found;
}

/* Each name has a value that is not empty if it is a link. */
static int gather_names(const struct node *dir, struct sorter *sorted, struct error *err)
{
	AUTO(name_search_release) struct name_search chosen = { dir->snapshot };
	AUTO_DROP struct metric_names *names = NULL;
	struct value_scope scope = node_scope(dir);
	bool is_narrowed = scope.choice || scope.run;

	TRY(metric_names_of(dir->snapshot, &names, err));
	TRY(is_narrowed ? scope_runs_each(scope, note_names, &chosen, err) : 0);

	AUTO_FREE bool *occurs = xcalloc(intern_count(&names->canonical) + 1, sizeof(bool));

	for (uint32_t i = 0; i < intern_count(&names->written); i++) {
		struct slice name = intern_text(&names->written, i);

		if (is_narrowed && intern_find(&chosen.written, name) == INTERN_NONE)
			continue;
		occurs[names->meanings.at[i]] = true;
		if (intern_find(&names->canonical, name) == INTERN_NONE)
			TRY(sorter_add(sorted, name, S("link"), err));
	}
	for (uint32_t i = 0; i < intern_count(&names->canonical); i++)
		if (occurs[i] || !is_narrowed)
			TRY(sorter_add(sorted, intern_text(&names->canonical, i), S(""), err));
	return 0;
}

static int by_name_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO(sorter_free_p) struct sorter *sorted = sorter_new(SORTER_MEMORY);
	struct slice name;
	struct slice is_link;
	int found;

	TRY(gather_names(dir, sorted, err));
	while ((found = sorter_next(sorted, &name, &is_link, err)) > 0)
		TRY(rendering_list(rendering, is_link.len ? NODE_LINK : NODE_DIR, name, err));
	return found;
}

const struct node_type by_name_dir = {
	.kind = NODE_DIR,
	.lookup = by_name_lookup,
	.example = &(const struct entry){ "METRIC",
					  "one metric, or a derived one; other names are links",
					  &metric_dir },
	.render = by_name_list,
};

const struct node_type by_name_in_run_dir = {
	.kind = NODE_DIR,
	.lookup = by_name_lookup,
	.example = &(const struct entry){ "METRIC/", "as under metrics/by-name" },
	.render = by_name_list,
};

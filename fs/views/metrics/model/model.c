/* The directories, and the cache of fitted models. */
#include "fs/views/metrics/model/model.h"

#include "base/escape.h"
#include "db/snapshot/cached.h"
#include "fs/views/metrics/metrics.h"

int node_model(const struct node *node, struct model **out, struct error *err)
{
	while (node->parent->data == node->data)
		node = node->parent;

	AUTO_CACHED place = cached_in(node->snapshot, CACHED_MODEL, node->path);
	AUTO_DROP struct model *model = cached_get(&place);

	if (!model) {
		TRY(model_build(node->snapshot, node_plan(node), &model, err));
		cached_put(&place, model, model_cost(model));
	}
	*out = TAKE(model);
	return 0;
}

static void model_node_destroy(void *object)
{
	struct model_node *data = object;

	plan_release(&data->plan);
	buf_release(&data->target);
	shared_drop(data->owner);
	free(data);
}

/* Gives the node a plan of its own, which the caller may still change. */
static int attach_plan(struct node *child, const struct run *run, struct slice target,
		       struct model_plan **out, struct error *err)
{
	struct model_node *data = NEW(struct model_node);

	shared_init(&data->shared, model_node_destroy);
	data->owner = shared_hold(child->data);
	buf_add(&data->target, target);
	node_set_data(child, data);
	*out = &data->plan;
	TRY(plan_init(*out, child->snapshot, run, target, err));
	child->cost += 2 * (*out)->keys.text.cap + (*out)->columns.cap * sizeof(struct plan_column);
	return 0;
}

static const struct entry model_entries[] = {
	{ "summary", "the error on held-out rows, the form and the ranking", &model_summary_file },
	{ "correlation.tsv", "each input's Spearman correlation with it", &model_correlation_file },
	{ "coefficients.tsv", "the terms, largest share first", &model_coefficients_file },
	{ "predictions.tsv", "actual and predicted, for each row", &model_predictions_file },
	{ "fit.svg", "the same as a chart", &model_chart_file },
	{ "what-if", "the predicted change when a counter is cut", &what_if_dir },
	{ 0 },
};

static const struct node_type chosen_dir = { .kind = NODE_DIR, .entries = model_entries };

static int from_lookup(const struct node *dir, struct slice list, struct node *child,
		       struct error *err)
{
	const struct model_node *usual = dir->data;
	AUTO_FREE VEC(struct slice) names = { 0 };
	AUTO_BUF plain = { 0 };
	struct model_plan *plan;
	struct slice name;

	buf_room(&plain, list.len); /* so that it never moves */
	while (slice_next(&list, ',', &name)) {
		size_t start = plain.len;

		unescape_name(&plain, name);
		vec_push(&names, slice_from(buf_slice(&plain), start));
	}
	child->type = &chosen_dir;
	TRY(attach_plan(child, usual->plan.run, buf_slice(&usual->target), &plan, err));
	return plan_choose(plan, names.at, names.len, err);
}

static const struct node_type from_dir = {
	.kind = NODE_DIR,
	.lookup = from_lookup,
	.example = &(const struct entry){ "A,B/", "the same files, with these inputs alone" },
};

static const struct node_type target_dir = {
	.kind = NODE_DIR,
	.entries = (const struct entry[]){ { "from", "other inputs", &from_dir, true }, { 0 } },
	.base = &chosen_dir,
};

static int target_lookup(const struct node *dir, struct slice name, struct node *child,
			 struct error *err)
{
	const struct run *run = dir->type == &run_models_dir ? node_run(dir) : NULL;
	AUTO_BUF plain = { 0 };
	struct model_plan *plan;

	unescape_name(&plain, name);
	child->type = &target_dir;
	return attach_plan(child, run, buf_slice(&plain), &plan, err);
}

const struct node_type run_models_dir = {
	.kind = NODE_DIR,
	.lookup = target_lookup,
	.example = &(const struct entry){ "TARGET/", "as under metrics/model, for this run" },
};

const struct node_type all_models_dir = {
	.kind = NODE_DIR,
	.lookup = target_lookup,
	.example = &(const struct entry){ "TARGET", "a metric; TARGET/from/A,B/ names the inputs",
					  &chosen_dir },
};

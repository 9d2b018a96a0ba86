/* The directories, and the cache of fitted models. */
#include "fs/views/metrics/model/model.h"

#include "base/escape.h"
#include "db/snapshot/cached.h"
#include "fs/views/metrics/metrics.h"

static const struct node_type label_dir;

/* The directory that made the node's plan. */
static const struct node *model_top(const struct node *node)
{
	while (node->parent->data == node->data)
		node = node->parent;
	return node;
}

struct slice node_own_name(const struct node *node, struct buf *plain)
{
	unescape_name(plain, slice_from(slice_of(node->path), strlen(node->parent->path) + 1));
	return buf_slice(plain);
}

int node_model(const struct node *node, struct model **out, struct error *err)
{
	AUTO_CACHED place = cached_in(node->snapshot, CACHED_MODEL, model_top(node)->path);
	AUTO_DROP struct model *model = cached_get(&place);

	if (!model) {
		TRY(model_build(node->snapshot, node_plan(node), &model, err));
		cached_put(&place, model, model_cost(model));
	}
	*out = TAKE(model);
	return 0;
}

int node_holdout(const struct node *node, const struct model *model, size_t column,
		 struct holdout **out, struct error *err)
{
	AUTO_FREE char *name = xprintf("%s//%zu", model_top(node)->path, column);
	AUTO_CACHED place = cached_in(node->snapshot, CACHED_MODEL, name);
	AUTO_DROP struct holdout *holdout = cached_get(&place);

	if (!holdout) {
		TRY(holdout_build(model, node_plan(node), column, &holdout, err));
		cached_put(&place, holdout, holdout_cost(holdout));
	}
	*out = TAKE(holdout);
	return 0;
}

void shown_model_release(struct shown_model *shown)
{
	shared_drop(shown->model);
	shared_drop(shown->holdout);
}

static int read_label(const struct node *dir, size_t *column, struct error *err)
{
	AUTO_BUF plain = { 0 };

	return plan_grouping(node_plan(dir), node_own_name(dir, &plain), column, err);
}

int node_shown_model(const struct node *file, struct shown_model *out, struct error *err)
{
	size_t column = 0;

	TRY(node_model(file, &out->model, err));
	if (file->parent->type != &label_dir)
		return 0;
	TRY(read_label(file->parent, &column, err));
	return node_holdout(file, out->model, column, &out->holdout, err);
}

struct prediction shown_prediction(const struct shown_model *shown, uint64_t row,
				   const double *values)
{
	return shown->holdout ? holdout_predict(shown->holdout, row, values)
			      : predictor_predict(&shown->model->predictor, row, values);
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
static int attach_plan(struct node *child, const struct run *run, const struct value_choice *choice,
		       struct slice target, struct model_plan **out, struct error *err)
{
	struct model_node *data = NEW(struct model_node);

	shared_init(&data->shared, model_node_destroy);
	data->owner = shared_hold(child->data);
	buf_add(&data->target, target);
	node_set_data(child, data);
	*out = &data->plan;
	data->plan = (struct model_plan){ run, choice };
	TRY(plan_init(*out, child->snapshot, target, err));
	child->cost += 2 * (*out)->keys.text.cap + (*out)->columns.cap * sizeof(struct plan_column);
	return 0;
}

static const struct entry model_entries[] = {
	{ "summary", "the errors on held-out rows and programs, the form and the ranking",
	  &model_summary_file },
	{ "correlation.tsv", "each input's Spearman correlation with it", &model_correlation_file },
	{ "coefficients.tsv", "the terms, largest share first", &model_coefficients_file },
	{ "predictions.tsv", "actual and predicted, for each row", &model_predictions_file },
	{ "fit.svg", "the same as a chart", &model_chart_file },
	{ "what-if", "the predicted change when a counter is cut", &what_if_dir },
	{ 0 },
};

static const struct node_type label_dir = { .kind = NODE_DIR, .entries = model_entries };

static int label_lookup(UNUSED const struct node *dir, UNUSED struct slice name, struct node *child,
			struct error *err)
{
	size_t column;

	child->type = &label_dir;
	return read_label(child, &column, err);
}

static const struct node_type holdout_dir = {
	.kind = NODE_DIR,
	.lookup = label_lookup,
	.example = &(const struct entry){ "LABEL/", "the same files, by fits without each value" },
};

static const struct node_type chosen_dir = {
	.kind = NODE_DIR,
	.entries =
		(const struct entry[]){
			{ "holdout", "errors for new programs", &holdout_dir, true }, { 0 } },
	.base = &label_dir,
};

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
	TRY(attach_plan(child, usual->plan.run, usual->plan.choice, buf_slice(&usual->target),
			&plan, err));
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
	return attach_plan(child, run, node_scope(dir).choice, buf_slice(&plain), &plan, err);
}

const struct node_type run_models_dir = {
	.kind = NODE_DIR,
	.lookup = target_lookup,
	.example = &(const struct entry){ "TARGET/", "as under metrics/model, for this run" },
};

const struct node_type all_models_dir = {
	.kind = NODE_DIR,
	.lookup = target_lookup,
	.example = &(const struct entry){ "TARGET",
					  "a metric; it also has from/A,B/ and holdout/LABEL/",
					  &chosen_dir },
};

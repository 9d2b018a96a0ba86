/* what-if/METRIC/PERCENT. The two are read back from the path, as the node's data is the plan. */
#include <math.h>

#include "fs/views/cells.h"
#include "fs/views/metrics/model/model.h"

static int read_metric(const struct node *node, size_t *column, struct error *err)
{
	AUTO_BUF plain = { 0 };

	return plan_input(node_plan(node), node_own_name(node, &plain), column, err);
}

static int read_percent(const struct node *node, double *percent, struct error *err)
{
	AUTO_BUF plain = { 0 };
	struct slice rest = node_own_name(node, &plain);
	uint64_t whole = 0;
	bool valid = slice_take_u64(&rest, &whole);
	size_t places = slice_skip(&rest, S(".")) ? rest.len : 0;
	uint64_t fraction = 0;

	valid &= !places || slice_take_u64(&rest, &fraction);
	*percent = (double)whole +
		   (places ? (double)fraction / pow(10, (double)(places - rest.len)) : 0);
	slice_skip(&rest, S("%"));
	if (!valid || rest.len || *percent > 100)
		return error_set(err, EINVAL, "\"%s\" is not a percentage from 0 to 100",
				 buf_string(&plain));
	return 0;
}

static int what_if_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct model *model = NULL;
	struct buf *out = rendering_text(rendering);
	struct what_if w;
	size_t column = 0;
	double percent = 0;

	TRY(read_metric(node->parent, &column, err));
	TRY(read_percent(node, &percent, err));
	TRY(node_model(node, &model, err));
	TRY(model_what_if(model, node_plan(node), column, percent / 100, &w, err));
	buf_adds(out,
		 "metric\tcut_percent\tbefore\tafter\tchange\tchange_percent\talone_percent\n");
	put_text_cell(out, slice_of(node_plan(node)->columns.at[column].name));
	put_real_cell(out, percent);
	put_real_cell(out, w.before);
	put_real_cell(out, w.after);
	put_real_cell(out, w.after - w.before);
	put_real_cell(out, 100 * (w.after - w.before) / w.before);
	put_real_cell(out, 100 * (w.alone - w.before) / w.before);
	end_row(out);
	return 0;
}

static const struct node_type what_if_file = { NODE_FILE, .render = what_if_render };

static int percent_lookup(UNUSED const struct node *dir, UNUSED struct slice name,
			  struct node *child, struct error *err)
{
	double percent;

	child->type = &what_if_file;
	return read_percent(child, &percent, err);
}

static const struct node_type cut_dir = { .kind = NODE_DIR, .lookup = percent_lookup };

static int metric_lookup(UNUSED const struct node *dir, UNUSED struct slice name,
			 struct node *child, struct error *err)
{
	size_t column;

	child->type = &cut_dir;
	return read_metric(child, &column, err);
}

const struct node_type what_if_dir = {
	.kind = NODE_DIR,
	.lookup = metric_lookup,
	.example = &(const struct entry){ "METRIC/PERCENT", "such as cache-misses/20" },
};

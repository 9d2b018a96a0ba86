/* by-run/RUN/compare/OTHER */
#include <math.h>

#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/metrics.h"

static int put_row(const struct comparison *row, void *context, struct error *err)
{
	struct buf *out = rendering_text(context);
	double ratio = row->sides[1].real / row->sides[0].real;

	put_text_cell(out, row->metric);
	put_text_cell(out, row->unit);
	put_text_cell(out, row->sides[0].text);
	put_text_cell(out, row->sides[1].text);
	if (isfinite(ratio))
		figure_print(out, ratio);
	else
		buf_adds(out, "NA");
	buf_addc(out, '\n');
	return rendering_drain(context, err);
}

int comparison_write(struct rendering *rendering, struct profile *a, struct profile *b,
		     struct error *err)
{
	buf_adds(rendering_text(rendering), "metric\tunit\ta\tb\tratio\n");
	return profiles_compare(a, b, put_row, rendering, err);
}

static int compare_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(profile_free_p) struct profile *a = profile_new();
	AUTO(profile_free_p) struct profile *b = profile_new();

	TRY(profile_add_run(a, node->snapshot, node_run(node->parent), err));
	TRY(profile_add_run(b, node->snapshot, node_run(node), err));
	return comparison_write(rendering, a, b, err);
}

static const struct node_type compare_file = { .kind = NODE_FILE, .render = compare_render };

static int compare_lookup(const struct node *dir, struct slice name, struct node *child,
			  struct error *err)
{
	child->type = &compare_file;
	return node_set_run(dir, name, child, err);
}

const struct node_type run_compare_dir = {
	.kind = NODE_DIR,
	.lookup = compare_lookup,
	.example = &(const struct entry){ "OTHER", "this run (a) beside another (b), and b / a",
					  &compare_file },
};

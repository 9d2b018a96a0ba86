/* by-run/RUN/compare/OTHER */
#include <math.h>

#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/metrics.h"

#define SIGNIFICANT 0.05

void put_rounded_cell(struct buf *out, double value, int digits)
{
	if (!isfinite(value))
		buf_adds(out, "NA\t");
	else if (fabs(value) >= pow(10, digits) && fabs(value) < 1e18)
		buf_printf(out, "%.0f\t", value);
	else
		buf_printf(out, "%.*g\t", digits, value);
}

static int put_row(const struct compared_metric *row, void *context, struct error *err)
{
	struct buf *out = rendering_text(context);
	const struct compared_side *sides = row->sides;
	double a = sides[0].repeats ? number_real(sides[0].number) : NAN;
	double b = sides[1].repeats ? number_real(sides[1].number) : NAN;

	put_text_cell(out, row->metric);
	put_text_cell(out, row->unit);
	for (size_t i = 0; i < 2; i++) {
		if (sides[i].repeats)
			number_print(out, number_trim(sides[i].number));
		buf_adds(out, sides[i].repeats ? "\t" : "NA\t");
	}
	put_rounded_cell(out, b / a, 9);
	for (size_t i = 0; i < 2; i++)
		put_integer_cell(out, (int64_t)sides[i].repeats);
	for (size_t i = 0; i < 2; i++)
		put_rounded_cell(out, sides[i].stddev, 6);
	put_rounded_cell(out, row->p, 6);
	if (isnan(row->p))
		buf_adds(out, "NA\n");
	else
		buf_adds(out, row->p >= SIGNIFICANT ? "same\n" : b > a ? "higher\n" : "lower\n");
	return rendering_drain(context, err);
}

int comparison_write(struct rendering *rendering, const struct comparison *c, struct error *err)
{
	buf_adds(rendering_text(rendering),
		 "metric\tunit\ta\tb\tratio\tn_a\tn_b\tstddev_a\tstddev_b\tp\tverdict\n");
	return comparison_each(c, 0, 1, put_row, rendering, err);
}

static int compare_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(comparison_free_p) struct comparison *c = comparison_new();

	TRY(comparison_add_run(c, 0, node->snapshot, node_run(node->parent), err));
	TRY(comparison_add_run(c, 1, node->snapshot, node_run(node), err));
	return comparison_write(rendering, c, err);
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

/* compare/OTHER, for a run and for the runs that keys have chosen. */
#include <math.h>

#include "base/escape.h"
#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/listings.h"
#include "fs/views/metrics/metrics.h"
#include "metrics/trials.h"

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

/*
 * Side b has the label in place of the path's own. If the path has none, side a is all the rest. If
 * the path is in a run that lacks the label, side b is the other runs.
 */
static int label_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(comparison_free_p) struct comparison *c = comparison_new();
	struct value_scope a = node_scope(node);
	AUTO_BUF plain = { 0 };
	struct sample_label label = { 0 };

	unescape_name(&plain, slice_of(strrchr(node->path, '/') + 1));
	label.text = buf_slice(&plain);
	slice_cut(&label.text, '=', &label.name);

	AUTO_DROP struct value_choice *without = choice_drop_label(a.choice, label.name);
	AUTO_DROP struct value_choice *with = choice_add_label(without, label, false);
	AUTO_DROP struct value_choice *rest = choice_add_label(a.choice, label, true);
	struct value_scope b = { a.snapshot, with, a.run };
	int is_in_run = a.run ? scope_has_values(b, err) : 0;

	TRY(is_in_run);
	b.run = is_in_run ? b.run : NULL;
	a.choice = choice_names_label(a.choice, label.name) ? a.choice : rest;
	TRY(trials_add(c, 0, a, label.name, err));
	TRY(trials_add(c, 1, b, label.name, err));
	return comparison_write(rendering, c, err);
}

static const struct node_type label_file = { .kind = NODE_FILE, .render = label_render };

static int label_lookup(const struct node *dir, struct slice name, struct node *child,
			struct error *err)
{
	AUTO_BUF plain = { 0 };

	unescape_name(&plain, name);
	if (!slice_has(buf_slice(&plain), '='))
		return error_set(
			err, ENOENT,
			"write NAME=VALUE here, as in by-label/build=old/compare/build=new");
	child->type = &label_file;
	return label_check((struct value_scope){ dir->snapshot }, buf_slice(&plain), err);
}

static int compare_lookup(const struct node *dir, struct slice name, struct node *child,
			  struct error *err)
{
	int status = node_set_run(dir, name, child, err);

	child->type = &compare_file;
	return status == -ENOENT && slice_has(name, '=') ? label_lookup(dir, name, child, err)
							 : status;
}

const struct node_type run_compare_dir = {
	.kind = NODE_DIR,
	.lookup = compare_lookup,
	.render = compare_list,
	.example = &(const struct entry){ "OTHER", "this run (a) beside another, or NAME=VALUE (b)",
					  &compare_file },
};

const struct node_type label_compare_dir = {
	.kind = NODE_DIR,
	.lookup = label_lookup,
	.render = compare_list,
	.example =
		&(const struct entry){ "NAME=VALUE", "b has this in place of the path's own value",
				       &label_file },
};

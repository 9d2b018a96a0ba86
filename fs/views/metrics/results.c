/* results.tsv. Its columns are known only after the last run, so the rows wait in a sorter. */
#include "base/sorter.h"
#include "fs/views/metrics/derived.h"
#include "fs/views/metrics/metrics.h"
#include "metrics/derived_inputs.h"

struct results_table {
	const struct snapshot *snapshot;
	struct interner labels;
	bool has_figure[FORMULA_COUNT]; /* by each metric's first formula */
	/*
	 * Each row holds its first cells as one text, and then the column and the cell of each
	 * further one.
	 */
	struct sorter *rows;
};

static void results_release(struct results_table *t)
{
	intern_release(&t->labels);
	sorter_free(t->rows);
}

/* Gives the number of repeats. */
static int add_figures(struct results_table *t, const struct run *run, struct buf *cells,
		       uint64_t *repeats, struct error *err)
{
	AUTO(derivation_free_p) struct derivation *d = derivation_new(DERIVED_WHOLE);
	AUTO_BUF text = { 0 };
	struct figure figure;
	int found;

	TRY(derivation_add_run(d, t->snapshot, run, err));
	while ((found = derivation_next(d, &figure, err)) > 0) {
		size_t column = (size_t)(formula_named(slice_of(figure.metric)) - formulas);

		t->has_figure[column] = true;
		text.len = 0;
		figure_print(&text, figure.value);
		put_uint(cells, column);
		put_text(cells, buf_slice(&text));
		*repeats = MAX(*repeats, figure.repeats.count);
	}
	return found;
}

static int add_run(const struct run *whole, void *context, struct error *err)
{
	struct results_table *t = context;
	AUTO(common_labels_release) struct common_labels labels = { 0 };
	AUTO_RUN run = { 0 };
	AUTO_BUF first = { 0 };
	AUTO_BUF cells = { 0 };
	AUTO_BUF row = { 0 };
	uint64_t repeats = 1;

	TRY(run_named(t->snapshot, slice_of(whole->name), &run, err));
	run_choose(&run, whole->choice);
	TRY(run.choice ? run_recount(t->snapshot, &run, err) : 0);
	TRY(add_figures(t, &run, &cells, &repeats, err));
	TRY(common_labels_of_run(&labels, t->snapshot, &run, err));
	vec_each(label, &labels.list) {
		if (label->role & LABEL_NOTE && slice_eq(label->name, S("runs")) && repeats == 1)
			slice_to_u64(label->text, &repeats);
		if (!(label->role & (LABEL_OF_FILE | LABEL_CASE | LABEL_REPEAT)))
			continue;
		put_uint(&cells, FORMULA_COUNT + intern(&t->labels, label->name));
		put_text(&cells, label->text);
	}
	put_text_cell(&first, slice_of(run.name));
	put_text_cell(&first, buf_slice(&run.job.text));
	put_text_cell(&first, buf_slice(&run.host.text));
	put_integer_cell(&first, (int64_t)repeats);
	put_text(&row, buf_slice(&first));
	buf_add(&row, buf_slice(&cells));
	return sorter_add(t->rows, S(""), buf_slice(&row), err);
}

static void put_header(struct buf *out, const struct results_table *t)
{
	buf_adds(out, "run\tjob\thost\trepeats\t");
	for (uint32_t i = 0; i < intern_count(&t->labels); i++) {
		struct slice name = intern_text(&t->labels, i);

		if (formula_named(name) || slice_eq(name, S("run")) || slice_eq(name, S("job")) ||
		    slice_eq(name, S("host")) || slice_eq(name, S("repeats")))
			buf_adds(out, "label:");
		put_text_cell(out, name);
	}
	for (size_t i = 0; i < FORMULA_COUNT; i++)
		if (t->has_figure[i])
			put_text_cell(out, slice_of(formulas[i].metric));
	end_row(out);
}

static void put_row(struct buf *out, const struct results_table *t, struct wire row)
{
	AUTO_FREE struct slice *cells =
		xcalloc(FORMULA_COUNT + intern_count(&t->labels), sizeof(struct slice));

	buf_add(out, get_text(&row));
	while (row.in.len) {
		struct slice *cell = &cells[get_uint(&row)];

		*cell = get_text(&row);
	}
	for (uint32_t i = 0; i < intern_count(&t->labels); i++)
		put_text_cell(out, cells[FORMULA_COUNT + i]);
	for (size_t i = 0; i < FORMULA_COUNT; i++)
		if (t->has_figure[i])
			put_text_cell(out, cells[i]);
	end_row(out);
}

static int results_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(results_release)
	struct results_table t = { node->snapshot, .rows = sorter_new(SORTER_MEMORY) };
	struct wire row = { 0 };
	int found;

	TRY(scope_runs_each(node_scope(node), add_run, &t, err));
	put_header(rendering_text(rendering), &t);
	while ((found = sorter_next(t.rows, &(struct slice){ 0 }, &row.in, err)) > 0) {
		put_row(rendering_text(rendering), &t, row);
		TRY(rendering_drain(rendering, err));
	}
	return found;
}

const struct node_type results_file = { NODE_FILE, .render = results_render };

/* by-run/RUN/derived.tsv */
#include "fs/views/metrics/derived.h"

#include "fs/views/metrics/metrics.h"

static int derived_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(derivation_free_p) struct derivation *d = derivation_new(DERIVED_GROUPS);
	struct buf *out = rendering_text(rendering);
	struct figure figure;
	int found;

	TRY(derivation_add_run(d, node->snapshot, node_run(node), err));
	buf_adds(out, "metric\tvalue\tunit\tformula\tlabels\n");
	while ((found = derivation_next(d, &figure, err)) > 0) {
		put_text_cell(out, slice_of(figure.metric));
		figure_print(out, figure.value);
		buf_addc(out, '\t');
		put_text_cell(out, slice_of(figure.unit));
		put_text_cell(out, slice_of(figure.formula));
		put_text_cell(out, figure.labels);
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return found;
}

const struct node_type run_derived_file = { .kind = NODE_FILE, .render = derived_render };

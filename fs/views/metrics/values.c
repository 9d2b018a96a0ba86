/* by-run/RUN/values.tsv */
#include "metrics/values.h"

#include "base/escape.h"
#include "base/zone.h"
#include "fs/views/metrics/metrics.h"
#include "metrics/labels.h"

/* The cells from `time` to `origin`, which the values of a sample share. */
static void put_sample_cells(struct buf *out, const struct value *value)
{
	AUTO_BUF labels = { 0 };

	for (size_t i = 0; i < value->label_count; i++)
		put_label(&labels, value->labels[i].name, value->labels[i].text);
	put_time_cell(out, value->sample.time);
	put_text_cell(out, value->sample.host);
	put_text_cell(out, value->sample.job);
	put_text_cell(out, buf_slice(&labels));
	escape_cell(out, slice_of(value->source));
	buf_addc(out, ':');
	buf_add_decimal(out, value->sample.line);
	buf_addc(out, '\t');
}

static void put_row(struct buf *out, const struct value *value, struct slice sample_cells)
{
	put_text_cell(out, value->metric.name);
	if (value->missing)
		buf_adds(out, "NA");
	else
		number_print(out, value->number);
	buf_addc(out, '\t');
	put_text_cell(out, value->metric.unit);
	buf_add(out, sample_cells);
	put_text_cell(out, value->missing && !value->reason.len ? S("empty") : value->reason);
	end_row(out);
}

void put_value_cells(struct buf *out, const struct value *value)
{
	AUTO_BUF sample_cells = { 0 };

	put_sample_cells(&sample_cells, value);
	put_row(out, value, buf_slice(&sample_cells));
	*vec_last(out) = '\t';
}

static int values_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct run *run = node_run(node);
	AUTO(values_close_p) struct values *values = values_open(node->snapshot, run);
	AUTO_BUF sample_cells = { 0 };
	const struct value *value;
	int found;

	buf_adds(rendering_text(rendering),
		 "metric\tvalue\tunit\ttime\thost\tjob\tlabels\torigin\treason\n");
	while ((found = values_next(values, &value, err)) > 0) {
		if (value->starts_sample) {
			sample_cells.len = 0;
			put_sample_cells(&sample_cells, value);
		}
		if (run_counts(run, value->metric))
			put_row(rendering_text(rendering), value, buf_slice(&sample_cells));
		TRY(rendering_drain(rendering, err));
	}
	return found;
}

const struct node_type run_values_file = { .kind = NODE_FILE, .render = values_render };

/* by-run/RUN/values.tsv */
#include "metrics/values.h"

#include "base/escape.h"
#include "base/zone.h"
#include "fs/views/metrics/table_sizes.h"
#include "metrics/labels.h"

#define HEADER "metric\tvalue\tunit\ttime\thost\tjob\tlabels\torigin\treason\n"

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

	buf_adds(rendering_text(rendering), HEADER);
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

static bool measure_block(UNUSED void *context, struct values *values,
			  const struct column_block *block, uint64_t *size)
{
	const struct value_columns *c = &block->columns;
	AUTO_BUF text = { 0 };

	for (size_t row = 0; row < c->rows; row++) {
		text.len = 0;
		put_sample_cells(&text, values_take_row(values, row));
		*size += text.len * c->metrics.len;
	}
	vec_each(column, &c->metrics) {
		struct value value = { block->names[column->forms.name].metric, .reason = S("") };

		text.len = 0;
		put_row(&text, &value, S(""));
		*size += (text.len - strlen("0")) * c->rows + column_text_bytes(c, column);
		for (size_t row = 0; column->digits.least <= 0 && row < c->rows; row++) {
			struct slice form = packed_text(c, &column->forms, row);

			if (!form_is_missing(form))
				continue;
			text.len = 0;
			put_text_cell(&text,
				      form_reason(form).len ? form_reason(form) : S("empty"));
			*size += text.len - strlen("NA\t");
		}
	}
	return true;
}

static int values_file_open(const struct node *node, struct content **out, struct error *err)
{
	return open_measured(node, measure_block, NULL, strlen(HEADER), out, err);
}

const struct node_type run_values_file = { NODE_FILE, .render = values_render,
					   .open = values_file_open };

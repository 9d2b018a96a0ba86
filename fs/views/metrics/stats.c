/* by-run/RUN/stats.tsv */
#include <inttypes.h>

#include "fs/views/metrics/metrics.h"

void put_stats_row(struct buf *out, struct metric metric, const struct stats *t)
{
	put_text_cell(out, metric.name);
	put_text_cell(out, metric.unit);
	buf_printf(out, "%" PRIu64 "\t%" PRIu64, t->count, t->missing);
	if (!t->count) {
		buf_adds(out, "\tNA\tNA\tNA\tNA\n");
		return;
	}
	const struct number numbers[] = { t->sum, t->min, t->max, number_divide(t->sum, t->count) };

	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		buf_addc(out, '\t');
		number_print(out, number_trim(numbers[i]));
	}
	buf_addc(out, '\n');
}

int write_stats(struct rendering *rendering, const struct run *run, struct error *err)
{
	buf_adds(rendering_text(rendering), "metric\tunit\tcount\tmissing\tsum\tmin\tmax\tavg\n");
	for (size_t i = 0; i < run->stats.len; i++) {
		struct metric metric = run_metric(run, i);

		if (run_counts(run, metric))
			put_stats_row(rendering_text(rendering), metric, &run->stats.at[i]);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

static int stats_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	return write_stats(rendering, node_run(node), err);
}

const struct node_type run_stats_file = { .kind = NODE_FILE, .render = stats_render };

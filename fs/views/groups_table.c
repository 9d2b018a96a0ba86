#include <math.h>

#include "fs/views/cells.h"
#include "fs/views/groups.h"

static void put_row(struct buf *out, struct slice name, const struct distribution *d)
{
	const struct number *q = d->quantiles;
	const struct number numbers[] = { q[Q_MIN], q[Q_MEDIAN], d->avg, q[Q_95], q[Q_MAX] };

	put_text_cell(out, name);
	put_integer_cell(out, (int64_t)d->count);
	for (size_t i = 0; i < COUNT_OF(numbers); i++) {
		number_print(out, numbers[i]);
		buf_addc(out, '\t');
	}
}

int groups_write_table(struct rendering *rendering, struct grouped_stats *stats, bool with_stddev,
		       struct error *err)
{
	struct buf *out = rendering_text(rendering);
	struct distribution d;
	struct slice name;
	int found;

	buf_printf(out, "value\tcount\tmin\tmedian\tavg\tp95\tmax%s\n",
		   with_stddev ? "\tstddev" : "");
	while ((found = grouped_stats_next(stats, &name, &d, err)) > 0) {
		put_row(out, name, &d);
		if (with_stddev && isfinite(d.stddev))
			buf_printf(out, "%.12g\t", d.stddev);
		else if (with_stddev)
			buf_adds(out, "NA\t");
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return found;
}

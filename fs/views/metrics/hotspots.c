/* by-run/RUN/hotspots.tsv */
#include "fs/views/metrics/hotspots.h"

#include <math.h>

#include "fs/views/metrics/metrics.h"
#include "metrics/derived.h"
#include "metrics/hotspots.h"

static int hotspots_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_HOTSPOTS hotspots = { 0 };
	struct buf *out = rendering_text(rendering);

	TRY(hotspots_find(&hotspots, node->snapshot, node_run(node), err));
	buf_adds(out, "name\tcalls\ttime_s\tshare\tipc\tflops\tmemory_bandwidth\t"
		      "arithmetic_intensity\timbalance\n");
	vec_each(hotspot, &hotspots.list) {
		put_text_cell(out, slice_of(hotspot->name));
		for (size_t i = 0; i < HOTSPOT_FIGURES; i++) {
			if (isnan(hotspot->figures[i]))
				buf_adds(out, "NA");
			else
				figure_print(out, hotspot->figures[i]);
			buf_addc(out, '\t');
		}
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

const struct node_type run_hotspots_file = { .kind = NODE_FILE, .render = hotspots_render };

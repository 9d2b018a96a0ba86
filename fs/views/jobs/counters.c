#include "fs/views/jobs/counters.h"

#include "fs/views/metrics/metrics.h"
#include "metrics/job_run.h"

int job_enter_counters(const struct node *dir, UNUSED struct node *child, struct error *err)
{
	return job_check_run(dir->snapshot, dir->data, err);
}

static int metrics_render(const struct node *node, struct page *page, struct error *err)
{
	AUTO_RUN run = { 0 };

	TRY(job_run(node->snapshot, node->data, &run, err));
	page_uses(page, run.batch_time);
	return page_stats(page, &run, err);
}

const struct node_type job_metrics_file = { NODE_FILE, .render = metrics_render };

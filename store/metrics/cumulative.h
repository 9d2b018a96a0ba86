/* Follows cumulative counters from one run to the next, as when each scrape has its own file. */
#pragma once

#include "metrics/names.h"

/* As named_runs_each(), with each run's `earlier` filled in. */
int cumulative_runs_each(const struct snapshot *snapshot, const struct metric_names *names,
			 uint32_t canonical, named_run_visitor *visit, void *context,
			 struct error *err);

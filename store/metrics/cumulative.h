/* Follows cumulative counters from one run to the next, as when each scrape has its own file. */
#pragma once

#include "metrics/names.h"

/* As named_runs_each(), with each run's `choice` and `earlier` filled in. */
int cumulative_runs_each(const struct snapshot *snapshot, const struct metric_names *names,
			 uint32_t canonical, const struct value_choice *choice,
			 named_run_visitor *visit, void *context, struct error *err);

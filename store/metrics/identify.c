#include "metrics/identify.h"

/* PAPI writes this beside its `cycles` in every region. */
static bool has_papi_timer(const struct run *run)
{
	for (size_t i = 0; i < run->stats.len; i++)
		if (slice_eq(run_metric(run, i).name, S("real_time_nsec")))
			return true;
	return false;
}

struct metric run_qualify(const struct run *run, struct metric metric)
{
	if (slice_eq(metric.name, S("cycles")) && has_papi_timer(run))
		metric.flags |= METRIC_WALL_CYCLES;
	return metric;
}

void run_identify(const struct run *run, struct metric metric, struct quantity *out)
{
	catalogue_identify(run_qualify(run, metric), out);
}

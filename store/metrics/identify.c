#include "metrics/identify.h"

/* PAPI writes this beside its `cycles` in every region. */
static bool has_papi_timer(const struct run *run)
{
	for (size_t i = 0; i < run->stats.len; i++)
		if (slice_eq(run_metric(run, i).name, S("real_time_nsec")))
			return true;
	return false;
}

void run_identify(const struct run *run, struct metric metric, struct quantity *out)
{
	if (slice_eq(metric.name, S("cycles")) &&
	    (slice_eq(buf_slice(&run->format), S("papi")) || has_papi_timer(run)))
		metric.name = S("wall_cycles");
	catalogue_identify(metric, out);
}

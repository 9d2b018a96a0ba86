#include "metrics/pmu_shares.h"

#include <math.h>

enum { MOST_CORE_KINDS = 4, MOST_SPLITS = 1 << 20 };

/* Of one sample. With more events than counters, each ran for less than its PMU's time. */
struct time_split {
	float longest[MOST_CORE_KINDS]; /* percent */
};

struct pmu_shares {
	struct interner pmus, samples;
	VEC(struct time_split) splits;
};

struct slice core_pmu(struct slice name)
{
	struct slice pmu;

	if (!slice_cut(&name, '/', &pmu) ||
	    !(slice_starts(pmu, S("cpu_")) || slice_starts(pmu, S("armv")) ||
	      slice_starts(pmu, S("apple_"))))
		return S("");
	return pmu;
}

struct pmu_shares *pmu_shares_new(const struct run *run)
{
	AUTO(pmu_shares_free_p) struct pmu_shares *shares = NEW(struct pmu_shares);

	for (size_t i = 0; i < run->stats.len && intern_count(&shares->pmus) < MOST_CORE_KINDS; i++)
		if (core_pmu(run_metric(run, i).name).len)
			intern(&shares->pmus, core_pmu(run_metric(run, i).name));
	return intern_count(&shares->pmus) > 1 ? TAKE(shares) : NULL;
}

void pmu_shares_free(struct pmu_shares *shares)
{
	intern_release(&shares->pmus);
	intern_release(&shares->samples);
	vec_release(&shares->splits);
	free(shares);
}

static struct slice sample_key(const struct value *value)
{
	return (struct slice){ (const char *)&value->sample.number, sizeof(value->sample.number) };
}

/* Then both kinds of core were watched all the time, and perf's scaling is right. */
static bool watches_cpus(const struct value *value)
{
	struct slice command = value_label(value, S("command"));

	return slice_eq(command, S("system wide")) || slice_starts(command, S("CPU(s) "));
}

void pmu_shares_add(struct pmu_shares *shares, const struct value *value)
{
	uint32_t pmu = intern_find(&shares->pmus, core_pmu(value->metric.name));

	if (pmu == INTERN_NONE || value->missing || watches_cpus(value) ||
	    slice_eq(value->metric.unit, S("%")) || shares->splits.len == MOST_SPLITS)
		return;

	uint32_t sample = intern(&shares->samples, sample_key(value));
	double running = value_label_number(value, S("running"));

	if (sample == shares->splits.len)
		vec_push(&shares->splits, (struct time_split){ 0 });

	float *longest = &shares->splits.at[sample].longest[pmu];

	/* A count that ran for 0.00% of the time did run. */
	*longest = fmaxf(*longest, isnan(running) ? 100 : fmaxf((float)running, 0.0025F));
}

double pmu_share(const struct pmu_shares *shares, const struct value *value)
{
	uint32_t pmu = intern_find(&shares->pmus, core_pmu(value->metric.name));
	uint32_t sample = intern_find(&shares->samples, sample_key(value));
	double all = 0;

	if (pmu == INTERN_NONE || sample == INTERN_NONE)
		return 1;

	const float *longest = shares->splits.at[sample].longest;

	for (size_t i = 0; i < MOST_CORE_KINDS; i++)
		all += longest[i];
	/* More than all the time means that they ran side by side. */
	return all > 101 || longest[pmu] <= 0 ? 1 : longest[pmu] / all;
}

#include "nodes/chance.h"

#include <math.h>
#include <string.h>

#include "base/alloc.h"

/* Up to this many failures beyond those that must fall here, the chance is exact. */
enum { EXACT_LIMIT = 200 };

/* How many of the group's failures are here even if all the others are elsewhere. */
static uint32_t least_here(const struct group_outcomes *g)
{
	return g->failed > g->all - g->here ? g->failed - (g->all - g->here) : 0;
}

static double log_choose(double n, double k)
{
	int sign;

	return lgamma_r(n + 1, &sign) - lgamma_r(k + 1, &sign) - lgamma_r(n - k + 1, &sign);
}

static double chance_of_exactly(const struct group_outcomes *g, uint32_t failed_here)
{
	return exp(log_choose(g->failed, failed_here) +
		   log_choose(g->all - g->failed, g->here - failed_here) -
		   log_choose(g->all, g->here));
}

/*
 * Adds the groups one by one. sums[n] is the chance of n failures so far, and sums[seen] that of
 * `seen` or more.
 */
static double exact_chance(const struct group_outcomes *groups, size_t count, uint32_t seen)
{
	double sums[EXACT_LIMIT + 1] = { 1 };
	double next[EXACT_LIMIT + 1];

	for (const struct group_outcomes *g = groups; count && g < groups + count; g++) {
		uint32_t least = least_here(g);

		memset(next, 0, sizeof(next));
		for (uint32_t k = least; k <= MIN(g->here, g->failed); k++) {
			double chance = chance_of_exactly(g, k);

			for (uint32_t n = 0; chance > 0 && n <= seen; n++)
				next[MIN(n + k - least, seen)] += sums[n] * chance;
		}
		memcpy(sums, next, sizeof(sums));
	}
	return sums[seen];
}

double failure_score(const struct group_outcomes *groups, size_t count)
{
	double excess = -0.5; /* for the step from whole numbers to a curve */
	double variance = 0;

	for (const struct group_outcomes *g = groups; count && g < groups + count; g++) {
		double all = g->all;

		excess += g->failed_here - expected_failures(g);
		if (g->all > 1)
			variance += expected_failures(g) * (all - g->failed) / all *
				    (all - g->here) / (all - 1);
	}
	return variance > 0 ? excess / sqrt(variance) : 0;
}

double chance_of_failures(const struct group_outcomes *groups, size_t count)
{
	uint64_t seen = 0;

	for (const struct group_outcomes *g = groups; count && g < groups + count; g++)
		seen += g->failed_here - least_here(g);
	return seen <= EXACT_LIMIT ? exact_chance(groups, count, (uint32_t)seen)
				   : erfc(failure_score(groups, count) / sqrt(2)) / 2;
}

double failure_ratio(const struct group_outcomes *groups, size_t count)
{
	double here = 0;
	double elsewhere = 0;

	for (const struct group_outcomes *g = groups; count && g < groups + count; g++) {
		here += (double)g->failed_here * (g->all - g->here) / g->all;
		elsewhere += (double)(g->failed - g->failed_here) * g->here / g->all;
	}
	return elsewhere > 0 ? here / elsewhere : here > 0 ? INFINITY : 0;
}

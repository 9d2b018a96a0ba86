/* How likely it is that so many failures fall on one node by chance. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* One group of like attempts: all of them, and those on the node. */
struct group_outcomes {
	uint32_t all, failed;
	uint32_t here, failed_here;
};

static inline double expected_failures(const struct group_outcomes *g)
{
	return (double)g->here * g->failed / g->all;
}

/* The chance of at least as many failures here in all, if each group's fell at random. */
double chance_of_failures(const struct group_outcomes *groups, size_t count);
/* By how many standard deviations they pass their mean. It ranks chances too small for a double. */
double failure_score(const struct group_outcomes *groups, size_t count);
/* Mantel and Haenszel's estimate of how many times as often attempts fail here; or infinity. */
double failure_ratio(const struct group_outcomes *groups, size_t count);

/*
 * On a CPU with two kinds of core, each kind has its own PMU. perf scales every count up to the
 * whole time, as if the program had never left that kind of core, so the counts of a program that
 * moved between them cannot be added as they stand. The percentages that perf prints tell how the
 * time was split. This finds the share of each PMU in each report or interval, for values.c.
 */
#pragma once

#include "metrics/values.h"

/* Empty unless it is an event of a core, as in cpu_atom/cycles/. */
struct slice core_pmu(struct slice name);

struct pmu_shares;

/* NULL unless the run has counts from several kinds of core. */
struct pmu_shares *pmu_shares_new(const struct run *run);
void pmu_shares_free(struct pmu_shares *shares);
DEFINE_AUTO(struct pmu_shares, pmu_shares_free);

/* Add all of the run's values, and then ask about any. */
void pmu_shares_add(struct pmu_shares *shares, const struct value *value);
double pmu_share(const struct pmu_shares *shares, const struct value *value);

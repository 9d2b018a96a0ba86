/*
 * The views under metrics/, which show counter values in two ways. by-run/RUN loads one run
 * (metrics/run.h) as its `data`; each file in it is a row of `run_entries` in metrics.c, and writes
 * the run's stored statistics or goes through its values. by-name/METRIC (by_name.h) takes one
 * metric from every run that has it, in base units, and plot.h draws that. The arithmetic is all in
 * store/metrics/. A job's metrics.tsv uses the writers declared here.
 */
#pragma once

#include "db/catalog/source.h"
#include "fs/node.h"
#include "fs/views/cells.h"
#include "metrics/values.h"

extern const struct node_type metrics_dir;
extern const struct node_type run_stats_file, run_values_file;

/* Writes stats.tsv, or one of its rows. */
int write_stats(struct rendering *rendering, const struct run *run, struct error *err);
void put_stats_row(struct buf *out, struct metric metric, const struct stats *t);
/* The cells of a row of values.tsv. */
void put_value_cells(struct buf *out, const struct value *value);

/* The `data` of by-run/RUN and of what is in it. */
struct run_node {
	struct shared shared;
	struct run run;
};

/* For lookup(): gives the child the run with this escaped name as its `data`. */
int node_set_run(const struct node *dir, struct slice name, struct node *child, struct error *err);

/* The run that a node is in. */
static inline const struct run *node_run(const struct node *node)
{
	return &((const struct run_node *)node->data)->run;
}

/* The views under metrics/by-name/, which show one metric across all the runs that have it. */
#pragma once

#include "fs/views/metrics/metrics.h"

extern const struct node_type by_name_dir, by_name_in_run_dir;
extern const struct node_type metric_plot_file, metric_docs_file, metric_per_dir;

static inline const struct scoped_metric *node_metric(const struct node *node)
{
	return &((const struct metrics_node *)node->data)->metric;
}

static inline struct slice node_metric_name(const struct node *node)
{
	return scoped_metric_name(node_metric(node));
}

/* Goes through the runs that have the node's metric. */
int node_named_runs(const struct node *node, named_run_visitor *visit, void *context,
		    struct error *err);
/* Adds their statistics. */
int node_named_stats(const struct node *node, struct unit_stats *out, struct error *err);
/* Gives the unit with the most numbers. `others` gets how many numbers have another unit. */
struct slice commonest_unit(const struct unit_stats *all, uint64_t *others);

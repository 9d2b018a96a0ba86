/* metrics/by-name/ */
#pragma once

#include "fs/node.h"
#include "metrics/named_values.h"

extern const struct node_type by_name_dir, metric_plot_file, metric_docs_file;

/* The `data` of by-name/METRIC and of what is in it. */
struct name_node {
	struct shared shared;
	struct metric_names *names;
	uint32_t canonical;
};

static inline struct slice node_metric_name(const struct node *node)
{
	const struct name_node *data = node->data;

	return intern_text(&data->names->canonical, data->canonical);
}

/* Goes through the runs that have the node's metric. */
int node_named_runs(const struct node *node, named_run_visitor *visit, void *context,
		    struct error *err);
/* Adds their statistics. */
int node_named_stats(const struct node *node, struct unit_stats *out, struct error *err);

/*
 * The views under metrics/, which show counter values in two ways. by-run/RUN loads one run
 * (metrics/run.h) as its `data`; each file in it is a row of `run_entries` in metrics.c, and writes
 * the run's stored statistics or goes through its values. by-name/METRIC (by_name.h) takes one
 * metric from every run that has it, in base units; plot.h draws that, and per.c groups it. Keys
 * such as by-host (keys.c) may come anywhere in the path, and narrow the values. The arithmetic is
 * all in store/metrics/. A job's metrics.tsv uses the writers declared here.
 */
#pragma once

#include "db/catalog/source.h"
#include "fs/node.h"
#include "fs/views/cells.h"
#include "metrics/scoped_metric.h"

extern const struct node_type metrics_dir, job_metrics_dir, by_run_in_metric_dir;
extern const struct node_type run_stats_file, run_values_file;

/* Writes stats.tsv, or one of its rows. */
int write_stats(struct rendering *rendering, const struct run *run, struct error *err);
void put_stats_row(struct buf *out, struct metric metric, const struct stats *t);
/* The cells of a row of values.tsv. */
void put_value_cells(struct buf *out, const struct value *value);

/* The `data` of all that is below metrics/: what the names in its path have chosen. */
struct metrics_node {
	struct shared shared;
	struct value_choice *choice; /* or NULL */
	struct held_run *run;        /* or NULL for all */
	struct scoped_metric metric; /* without `names` if the path has no by-name */
};

struct held_run {
	struct shared shared;
	struct run run;
};

/* For lookup(): gives the child its parent's data with the run of this escaped name. */
int node_set_run(const struct node *dir, struct slice name, struct node *child, struct error *err);
/* Gives the child a copy of its parent's data, for the caller to change. */
struct metrics_node *node_fork(const struct node *dir, struct node *child);

/* The run that a node is in, with only the chosen values. */
static inline const struct run *node_run(const struct node *node)
{
	return &((const struct metrics_node *)node->data)->run->run;
}

struct value_scope node_scope(const struct node *node);

/* For the directories of runs, of one run and of one metric (keys.c). */
extern const struct chooser runs_chooser, run_chooser, metric_chooser;
extern const struct node_type chosen_runs_dir, run_dir, metric_dir;
extern const struct node_type results_file, scaling_dir;

/* The enter() of by-job/ID/metrics. */
int job_enter_metrics(const struct node *dir, struct node *child, struct error *err);

/* For lookup(): appends the KEY of KEY.tsv or KEY.svg, or gives -ENOENT. */
int label_file_name(struct slice name, struct buf *label, struct error *err);
/* The same for such a file. True if it is the picture. */
bool node_label_file(const struct node *node, struct buf *label);

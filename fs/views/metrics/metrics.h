/* The views under metrics/. */
#pragma once

#include "db/source.h"
#include "fs/node.h"
#include "fs/views/cells.h"
#include "metrics/run.h"

extern const struct node_type metrics_dir;
extern const struct node_type run_stats_file, run_values_file;

/* The `data` of by-run/RUN and of what is in it. */
struct run_node {
	struct shared shared;
	struct source source;
};

/* Loads the run that a node is in, and notes it among the page's inputs. */
int run_of_node(const struct node *node, struct page *page, struct run *out, struct error *err);

/*
 * The views under model/TARGET/, which explain one metric by the counters. Looking TARGET up only
 * makes a plan of the columns (metrics/model/plan.h), which is cheap and becomes the directory's
 * `data`; from/A,B/ makes another with those inputs. The first file that is read fits the model
 * through node_model(), and the others find it in the cache. summary.c, tables.c, chart.c and
 * what_if.c then only format it.
 */
#pragma once

#include "fs/node.h"
#include "metrics/model/model.h"

/* by-run/RUN/model and metrics/model. */
extern const struct node_type run_models_dir, all_models_dir;
extern const struct node_type model_summary_file, model_correlation_file, model_coefficients_file,
	model_predictions_file, model_chart_file, what_if_dir;

/* The `data` of model/TARGET and of what is in it. */
struct model_node {
	struct shared shared;
	const void *owner; /* holds the plan's run */
	struct buf target;
	struct model_plan plan;
};

static inline const struct model_plan *node_plan(const struct node *node)
{
	return &((const struct model_node *)node->data)->plan;
}

/* The model that a node is in, fitted if the cache does not have it. Held for the caller. */
int node_model(const struct node *node, struct model **out, struct error *err);

/* Such as "instructions/cycles*frequency^2". */
void put_term_name(struct buf *out, const struct model_plan *plan, const struct fit *fit,
		   const struct model_term *term);
/* A cell with ten significant digits, or NA. */
void put_real_cell(struct buf *out, double value);

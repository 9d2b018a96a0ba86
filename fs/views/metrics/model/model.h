/*
 * The views under model/TARGET/, which explain one metric by the counters. Looking TARGET up only
 * makes a plan of the columns (metrics/model/plan.h), which is cheap and becomes the directory's
 * `data`; from/A,B/ makes another with those inputs. The first file that is read fits the model
 * through node_model(), and the others find it in the cache. summary.c, tables.c, chart.c and
 * what_if.c then only format it. holdout/LABEL/ has the same files, with other predictions.
 */
#pragma once

#include "fs/node.h"
#include "metrics/model/holdout.h"

/* by-run/RUN/model and metrics/model. */
extern const struct node_type run_models_dir, all_models_dir;
extern const struct node_type model_summary_file, model_correlation_file, model_coefficients_file,
	model_predictions_file, model_chart_file, what_if_dir;

/* The `data` of model/TARGET and of what is in it. */
struct model_node {
	struct shared shared;
	const void *owner; /* holds the plan's run and choice */
	struct buf target;
	struct model_plan plan;
};

static inline const struct model_plan *node_plan(const struct node *node)
{
	return &((const struct model_node *)node->data)->plan;
}

/* The model that a node is in, fitted if the cache does not have it. Held for the caller. */
int node_model(const struct node *node, struct model **out, struct error *err);

/* What a file of predictions shows. Zero is empty. */
struct shown_model {
	struct model *model;
	struct holdout *holdout; /* NULL outside holdout/LABEL */
};

void shown_model_release(struct shown_model *shown);
#define AUTO_SHOWN AUTO(shown_model_release) struct shown_model

int node_shown_model(const struct node *file, struct shown_model *out, struct error *err);
struct prediction shown_prediction(const struct shown_model *shown, uint64_t row,
				   const double *values);
/* The fits of the node's model without each value of a column, from the cache if it has them. */
int node_holdout(const struct node *node, const struct model *model, size_t column,
		 struct holdout **out, struct error *err);

/* The name of a node below its directory, unescaped. */
struct slice node_own_name(const struct node *node, struct buf *plain);
/* Such as "instructions/cycles*frequency^2" or "size^2/threads". */
void put_term_name(struct buf *out, const struct model_plan *plan, const struct model_term *term);
/* A cell with ten significant digits, or NA. */
void put_real_cell(struct buf *out, double value);

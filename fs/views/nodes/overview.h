/* The main facts of a survey, as the summary, the timeline and the report show them. */
#pragma once

#include "base/units.h"
#include "nodes/survey.h"

struct node_choice {
	const struct surveyed_node **at;
	size_t len, cap;
};

struct nodes_overview {
	size_t in_state[SERVICE_DOWN + 1];
	bool has_outages; /* it is known how many there were */
	int64_t down_seconds;
	int64_t jobs_killed; /* by outages; or NODE_UNKNOWN */
	double availability; /* the mean over the nodes that have one; or NAN */
	uint64_t faults;
	struct node_choice out;      /* at the end of the period, the latest first */
	struct node_choice troubled; /* the worst first */
};

struct nodes_overview nodes_overview_of(const struct node_survey *survey);
void nodes_overview_release(struct nodes_overview *overview);
#define AUTO_NODES_OVERVIEW AUTO(nodes_overview_release) struct nodes_overview

/* For qsort() of a node_choice: the node with more to worry about comes first. */
int node_trouble_order(const void *left, const void *right);
/* Appends why a node is among the troubled, as clauses with semicolons between them. */
void node_trouble_describe(struct buf *out, const struct surveyed_node *node);

/* A label such as 99.95%, with enough digits that less than all never shows as 100%. */
struct label availability_label(double availability);

/* Appends, as a host list, the nodes from `first` on that went out together. Returns how many. */
size_t nodes_out_together(const struct node_choice *out, size_t first, struct buf *list);

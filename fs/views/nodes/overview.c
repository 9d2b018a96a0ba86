#include "fs/views/nodes/overview.h"

#include <math.h>
#include <stdio.h>

#include "base/hostlist.h"

/* Fewer outages than this are routine, and so are fewer faults that call for no repair. */
enum { MANY_OUTAGES = 3, MANY_FAULTS = 100 };

static bool has_telling_faults(const struct surveyed_node *node)
{
	return node->grave_faults ||
	       (node->faults >= MANY_FAULTS && node->worst_fault->fault.kind != FAULT_OOM_KILL);
}

static bool is_troubled(const struct surveyed_node *node)
{
	return node->suspect.len || has_telling_faults(node) || node->jobs_killed > 0 ||
	       node->outage_count >= MANY_OUTAGES;
}

int node_trouble_order(const void *left, const void *right)
{
	const struct surveyed_node *a = *(const struct surveyed_node *const *)left;
	const struct surveyed_node *b = *(const struct surveyed_node *const *)right;
	const int orders[] = {
		COMPARE(b->suspect.len > 0, a->suspect.len > 0),
		COMPARE(b->grave_faults, a->grave_faults),
		COMPARE(is_troubled(b), is_troubled(a)),
		COMPARE(b->outage_count, a->outage_count),
		COMPARE(b->jobs_killed, a->jobs_killed),
		COMPARE(b->down_seconds, a->down_seconds),
		COMPARE(b->faults, a->faults),
		COMPARE(b->failed, a->failed),
	};

	for (size_t i = 0; i < COUNT_OF(orders); i++)
		if (orders[i])
			return orders[i];
	return hostlist_compare(a->name, b->name);
}

static int latest_first(const void *left, const void *right)
{
	const struct surveyed_node *a = *(const struct surveyed_node *const *)left;
	const struct surveyed_node *b = *(const struct surveyed_node *const *)right;

	int order = COMPARE(b->since / MICROS, a->since / MICROS);

	return order ? order : hostlist_compare(a->name, b->name);
}

struct nodes_overview nodes_overview_of(const struct node_survey *survey)
{
	struct nodes_overview all = { .jobs_killed = survey->has_jobs ? 0 : NODE_UNKNOWN };
	size_t watched = 0;

	vec_each(node, &survey->nodes) {
		all.in_state[node->state]++;
		all.has_outages |= node->has_outages;
		all.down_seconds += MAX(node->down_seconds, 0);
		all.jobs_killed += MAX(node->jobs_killed, 0);
		watched += !isnan(node->availability);
		all.availability += isnan(node->availability) ? 0 : node->availability;
		if (node->state > SERVICE_UP)
			vec_push(&all.out, node);
		if (is_troubled(node))
			vec_push(&all.troubled, node);
	}
	vec_each(row, &survey->faults)
		all.faults += row->events;
	all.availability = watched ? all.availability / (double)watched : NAN;
	vec_sort(&all.out, latest_first);
	vec_sort(&all.troubled, node_trouble_order);
	return all;
}

void nodes_overview_release(struct nodes_overview *overview)
{
	vec_release(&overview->out);
	vec_release(&overview->troubled);
}

void node_trouble_describe(struct buf *out, const struct surveyed_node *node)
{
	size_t start = out->len;

	buf_add(out, node->suspect);
	if (has_telling_faults(node)) {
		const struct fault_row *worst = node->worst_fault;

		buf_adds(out, out->len > start ? "; " : "");
		node_fault_describe(out, &worst->fault);
		if (worst->events > 1)
			buf_printf(out, ", %s times", human_count(worst->events).text);
		if (node->faults > worst->events)
			buf_printf(out, ", and %s other fault%s",
				   human_count(node->faults - worst->events).text,
				   plural(node->faults - worst->events));
	}
	if (node->outage_count)
		buf_printf(out, "%s%zu outage%s of %s%s", out->len > start ? "; " : "",
			   node->outage_count, plural(node->outage_count),
			   human_duration((uint64_t)node->down_seconds).text,
			   node->outage_count > 1 ? " in all" : "");
	if (node->jobs_killed > 0)
		buf_printf(out, ", which killed %s job%s",
			   human_count((uint64_t)node->jobs_killed).text,
			   plural((uint64_t)node->jobs_killed));
}

struct label availability_label(double availability)
{
	struct label label;
	int digits = availability == 1 ? 0 : availability > 0.999 ? 2 : 1;
	double scale = pow(10, digits);

	snprintf(label.text, sizeof(label.text), "%.*f%%", digits,
		 fmin(round(100 * availability * scale),
		      availability < 1 ? 100 * scale - 1 : INFINITY) /
			 scale);
	return label;
}

size_t nodes_out_together(const struct node_choice *out, size_t first, struct buf *list)
{
	const struct surveyed_node *lead = out->at[first];
	AUTO_FREE VEC(struct slice) names = { 0 };

	for (size_t i = first; i < out->len && out->at[i]->state == lead->state &&
			       slice_eq(out->at[i]->reason, lead->reason) &&
			       out->at[i]->since / MICROS == lead->since / MICROS;
	     i++)
		vec_push(&names, out->at[i]->name);
	hostlist_compress(list, names.at, names.len);
	return names.len;
}

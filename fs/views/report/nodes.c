/* The report's section on nodes. */
#include "fs/views/nodes/nodes.h"

#include "fs/views/report/report.h"

enum { TIMELINE_ROWS = 24, MOST_ROWS = 10, NAME_COLUMNS = 32, TEXT_COLUMNS = 200 };

static struct label known_count(int64_t count)
{
	return count == NODE_UNKNOWN ? NO_FIGURE : human_count((uint64_t)count);
}

static void add_out_of_service(struct buf *out, const struct node_choice *nodes)
{
	size_t done = 0;

	buf_adds(out, "<h3>Out of service at the end</h3>\n");
	html_open_table(out, "Nodes|State|Reason|>Since");
	for (int row = 0; row < MOST_ROWS && done < nodes->len; row++) {
		const struct surveyed_node *node = nodes->at[done];
		AUTO_BUF list = { 0 };

		done += nodes_out_together(nodes, done, &list);
		html_open_row(out);
		html_text_cell(out, buf_slice(&list), NAME_COLUMNS);
		html_text_cell(out, slice_of(service_state_name(node->state)), NAME_COLUMNS);
		html_text_cell(out, node->reason, TEXT_COLUMNS);
		html_number_cell(out, minute_figure(node->since));
		html_close_row(out);
	}
	html_close_table(out);
	html_add_rest(out, nodes->len - done, " nodes");
}

static void add_troubled(struct buf *out, const struct node_choice *nodes)
{
	size_t shown = MIN(nodes->len, MOST_ROWS);

	buf_adds(out, "<h3>To look at first</h3>\n");
	html_open_table(out, "Node|Why|>Jobs|>Failed");
	for (size_t i = 0; i < shown; i++) {
		AUTO_BUF why = { 0 };

		node_trouble_describe(&why, nodes->at[i]);
		html_open_row(out);
		html_text_cell(out, nodes->at[i]->name, NAME_COLUMNS);
		html_text_cell(out, buf_slice(&why), TEXT_COLUMNS);
		html_number_cell(out, known_count(nodes->at[i]->jobs));
		html_number_cell(out, known_count(nodes->at[i]->failed));
		html_close_row(out);
	}
	html_close_table(out);
	html_add_rest(out, nodes->len - shown, " nodes");
}

/* Outages or faults of one kind, summed over the nodes. */
struct trouble_sum {
	uint32_t text;
	uint32_t nodes;
	const char *last_node;
	uint64_t count;
	uint64_t size; /* seconds or events */
	int64_t jobs_killed;
};

struct trouble_sums {
	struct interner texts;
	VEC(struct trouble_sum) list;
};

static void trouble_sums_release(struct trouble_sums *sums)
{
	intern_release(&sums->texts);
	vec_release(&sums->list);
}

/* The rows of one node must come together. */
static struct trouble_sum *add_to(struct trouble_sums *sums, struct slice text, struct slice node,
				  uint64_t size)
{
	uint32_t id = intern(&sums->texts, text);

	if (id == sums->list.len)
		vec_push(&sums->list, (struct trouble_sum){ id });

	struct trouble_sum *sum = &sums->list.at[id];

	sum->nodes += node.len && sum->last_node != node.ptr;
	sum->last_node = node.ptr;
	sum->count++;
	sum->size += size;
	return sum;
}

static int largest_first(const void *left, const void *right)
{
	const struct trouble_sum *a = left;
	const struct trouble_sum *b = right;

	return a->size != b->size ? COMPARE(b->size, a->size) : COMPARE(a->text, b->text);
}

/* Opens a row with the cells that both tables have. */
static void open_sum_row(struct buf *out, const struct trouble_sums *sums, size_t index)
{
	const struct trouble_sum *sum = &sums->list.at[index];

	html_open_row(out);
	html_text_cell(out, intern_text(&sums->texts, sum->text), TEXT_COLUMNS);
	html_bar_cell(out, (double)sum->size / (double)MAX(sums->list.at->size, 1), COLOUR_BAD, 0,
		      NULL);
	html_number_cell(out, sum->nodes ? human_count(sum->nodes) : NO_FIGURE);
}

static void add_outages(struct buf *out, const struct node_survey *survey)
{
	AUTO(trouble_sums_release) struct trouble_sums sums = { 0 };

	vec_each(o, &survey->outages)
		add_to(&sums, o->outage->reason, intern_text(&survey->names, o->outage->node),
		       (uint64_t)o->chosen_seconds)
			->jobs_killed += MAX(o->jobs_killed, 0);
	vec_sort(&sums.list, largest_first);
	buf_adds(out, "<h3>Outages by reason</h3>\n");
	html_open_table(out, "Reason||>Nodes|>Outages|>Node time lost|>Jobs killed");
	for (size_t i = 0; i < MIN(sums.list.len, MOST_ROWS); i++) {
		open_sum_row(out, &sums, i);
		html_number_cell(out, human_count(sums.list.at[i].count));
		html_number_cell(out, human_duration(sums.list.at[i].size));
		html_number_cell(out, known_count(survey->has_jobs ? sums.list.at[i].jobs_killed
								   : NODE_UNKNOWN));
		html_close_row(out);
	}
	html_close_table(out);
	html_add_rest(out, sums.list.len - MIN(sums.list.len, MOST_ROWS), " reasons");
}

static void add_faults(struct buf *out, const struct node_survey *survey)
{
	AUTO(trouble_sums_release) struct trouble_sums sums = { 0 };
	AUTO_BUF words = { 0 };

	vec_each(row, &survey->faults) {
		words.len = 0;
		node_fault_describe(&words, &row->fault);
		add_to(&sums, buf_slice(&words), row->node, row->events);
	}
	vec_sort(&sums.list, largest_first);
	buf_adds(out, "<h3>Faults that nodes logged</h3>\n");
	html_open_table(out, "Fault||>Nodes|>Events");
	for (size_t i = 0; i < MIN(sums.list.len, MOST_ROWS); i++) {
		open_sum_row(out, &sums, i);
		html_number_cell(out, human_count(sums.list.at[i].size));
		html_close_row(out);
	}
	html_close_table(out);
	html_add_rest(out, sums.list.len - MIN(sums.list.len, MOST_ROWS), " kinds");
}

void report_add_nodes(struct buf *out, const struct job_report *report)
{
	const struct node_survey *survey = report->survey;

	if (!survey || !survey->nodes.len)
		return;
	buf_adds(out, "<h2>Nodes</h2>\n");
	if (!report->nodes.has_outages)
		buf_adds(out,
			 "<p class=\"note\">No record of the nodes' outages was stored.</p>\n");
	if (survey->period.first != TIME_NONE)
		nodes_timeline_draw(out, survey, TIMELINE_ROWS);
	if (report->nodes.troubled.len)
		add_troubled(out, &report->nodes.troubled);
	if (report->nodes.out.len)
		add_out_of_service(out, &report->nodes.out);
	if (survey->outages.len)
		add_outages(out, survey);
	if (survey->faults.len)
		add_faults(out, survey);
}

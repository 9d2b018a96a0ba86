/* table.tsv, outages.tsv and faults.tsv of nodes/. */
#include <math.h>

#include "fs/views/cells.h"
#include "fs/views/event.h"
#include "fs/views/nodes/nodes.h"

/* SOURCE:LINE of the store's line with this number. */
static int put_origin_cell(struct buf *out, struct scan *scan, uint64_t line, struct error *err)
{
	const struct snapshot *snapshot = scan->snapshot;
	AUTO_BUF name = { 0 };
	struct event event;

	scan_segment(scan, snapshot->segments.at[snapshot_find(snapshot, line)]);
	TRY(event_read(scan, (uint32_t)(line - scan->segment->id), &event, err));
	TRY(source_name(snapshot, event.source, &name, err));
	buf_printf(&name, ":%llu", (unsigned long long)event.number);
	put_text_cell(out, buf_slice(&name));
	return 0;
}

static int table_render(const struct node *file, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct node_survey *survey = NULL;
	struct buf *out = rendering_text(rendering);

	TRY(directory_survey(file->parent, &survey, err));
	buf_adds(out, "node\tstate\tsince\treason\toutages\tdown_s\tavailability\tjobs\tfailed\t"
		      "faults\tsuspect\n");
	vec_each(node, &survey->nodes) {
		put_text_cell(out, node->name);
		put_text_cell(out, slice_of(service_state_name(node->state)));
		put_time_cell(out, node->since);
		put_text_cell(out, node->reason);
		put_integer_cell(out,
				 node->has_outages ? (int64_t)node->outage_count : NODE_UNKNOWN);
		put_integer_cell(out, node->down_seconds);
		if (isnan(node->availability))
			buf_adds(out, "NA\t");
		else
			buf_printf(out, "%.6g\t", node->availability);
		put_integer_cell(out, node->jobs);
		put_integer_cell(out, node->failed);
		put_integer_cell(out, (int64_t)node->faults);
		put_text_cell(out, node->suspect);
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

static int outages_render(const struct node *file, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct node_survey *survey = NULL;
	AUTO_SCAN scan = { file->snapshot };
	struct buf *out = rendering_text(rendering);

	TRY(directory_survey(file->parent, &survey, err));
	buf_adds(out, "node\tstart\tend\tduration_s\tstate\treason\tjobs_killed\torigin\n");
	vec_each(row, &survey->outages) {
		const struct outage *outage = row->outage;

		put_text_cell(out, intern_text(&survey->names, outage->node));
		put_time_cell(out, outage->start);
		put_time_cell(out, outage->end);
		put_integer_cell(out, outage_seconds(row));
		put_text_cell(out, outage->was_down ? S("DOWN") : S("DRAIN"));
		put_text_cell(out, outage->reason);
		put_integer_cell(out, row->jobs_killed);
		TRY(put_origin_cell(out, &scan, outage->line, err));
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

static int faults_render(const struct node *file, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct node_survey *survey = NULL;
	AUTO_SCAN scan = { file->snapshot };
	struct buf *out = rendering_text(rendering);

	TRY(directory_survey(file->parent, &survey, err));
	buf_adds(out, "node\tkind\tcode\tevents\tfirst\tlast\torigin\n");
	vec_each(row, &survey->faults) {
		put_text_cell(out, row->node);
		put_text_cell(out, slice_of(fault_kind_name(row->fault.kind)));
		put_integer_cell(out, row->fault.code ? row->fault.code : NODE_UNKNOWN);
		put_integer_cell(out, (int64_t)row->events);
		put_time_cell(out, row->first);
		put_time_cell(out, row->last);
		TRY(put_origin_cell(out, &scan, row->line, err));
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

const struct node_type nodes_table_type = { NODE_FILE, .render = table_render };
const struct node_type outages_type = { NODE_FILE, .render = outages_render };
const struct node_type faults_type = { NODE_FILE, .render = faults_render };

/* jobs.tsv, jobs-running.tsv, neighbours.tsv and the listings of the keys that name jobs. */
#include "fs/views/jobs/listing.h"

#include "fs/views/cells.h"
#include "fs/views/jobs/set_rows.h"
#include "job_table/joins.h"

static const enum job_column columns[] = { TABLE_USER, TABLE_STATE, TABLE_START, TABLE_END,
					   TABLE_NODES };

static void write_job(const struct job_scan *scan, uint32_t row, struct buf *out)
{
	uint64_t lines = job_scan_lines(scan, row);

	if (!lines)
		return;
	put_job_cell(out, &scan->rows, row);
	for (size_t i = 0; i < COUNT_OF(columns); i++)
		put_column_cell(out, &scan->rows, columns[i], row);
	put_integer_cell(out, (int64_t)lines);
	end_row(out);
}

static int write_table(const struct job_set *set, struct rendering *rendering, struct error *err)
{
	uint64_t wanted = NAMING_COLUMNS | (set->joined ? 0 : COLUMN(TABLE_LINES));

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		wanted |= COLUMN(columns[i]);
	buf_adds(rendering_text(rendering), "job\tuser\tstate\tstart\tend\tnodes\tlines\n");
	mtime_note((struct mtime_inputs){ 0, true, set->joined ? 0 : set->snapshot->reread_time });
	return job_set_write(set, wanted, write_job, rendering, err);
}

int jobs_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO_JOB_SET set = { 0 };

	TRY(node_named_jobs(dir, &set, err));
	return job_set_list(&set, rendering, err);
}

int job_values_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO_JOB_SET set = { 0 };

	TRY(node_named_jobs(dir, &set, err));
	set.users_as_written = false;
	return job_set_list_values(&set, ((const struct key *)dir->row)->subject, rendering, err);
}

static int named_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_JOB_SET set = { 0 };

	TRY(node_named_jobs(node, &set, err));
	return write_table(&set, rendering, err);
}

static int running_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_JOB_SET set = { node->snapshot, .with_parents = true, .users_as_written = true };
	AUTO_DROP struct selection *selection = NULL;

	TRY(node_selection(node, &selection, err));
	TRY(job_table_get(node->snapshot, RECORDS_ONLY, &set.table, err));
	TRY(jobs_running(&set, selection, node->options->job_slack, err));
	return write_table(&set, rendering, err);
}

static int neighbours_render(const struct node *node, struct rendering *rendering,
			     struct error *err)
{
	AUTO_JOB_SET set = { node->snapshot, .with_parents = true, .users_as_written = true };

	TRY(job_table_get(node->snapshot, RECORDS_ONLY, &set.table, err));
	TRY(jobs_beside(&set, node->data, err));
	return write_table(&set, rendering, err);
}

const struct node_type jobs_named_file = { NODE_FILE, .render = named_render };
const struct node_type jobs_running_file = { NODE_FILE, .render = running_render };
const struct node_type job_neighbours_file = { NODE_FILE, .render = neighbours_render };

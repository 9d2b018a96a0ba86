/* count, table.tsv and attempts.tsv of a set of jobs. */
#include "fs/views/cells.h"
#include "fs/views/job_sets/jobs.h"

static int count_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_JOB_SET set = { 0 };
	uint64_t count;

	TRY(node_job_set(node, RECORDS_ONLY, &set, err));
	TRY(job_set_count(&set, &count, err));
	buf_add_decimal(rendering_text(rendering), count);
	buf_addc(rendering_text(rendering), '\n');
	return 0;
}

/*
 * CPU efficiency as seff computes it. It is unknown for a job that has not finished, because its
 * record counts only the finished steps.
 */
static int64_t cpu_efficiency(const struct job_rows *rows, uint32_t row)
{
	int64_t used = rows->at[TABLE_CPU_TIME][row];
	int64_t cpus = rows->at[TABLE_CPUS][row];
	int64_t seconds = rows->at[TABLE_ELAPSED][row];

	if (used < 0 || cpus <= 0 || seconds <= 0 || row_is_open(rows, row))
		return JOB_UNKNOWN;
	return share_of((double)used / MICROS, (double)cpus * (double)seconds);
}

static void put_cells(struct buf *out, const struct job_rows *rows, uint32_t row,
		      const enum job_column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		put_column_cell(out, rows, columns[i], row);
}

#define PUT_CELLS(out, rows, row, ...) \
	put_cells(out, rows, row, (const enum job_column[]){ __VA_ARGS__ }, \
		  COUNT_OF(((const enum job_column[]){ __VA_ARGS__ })))

static void write_job(const struct job_scan *scan, uint32_t row, struct buf *out)
{
	const struct job_rows *rows = &scan->rows;

	put_job_cell(out, rows, row);
	PUT_CELLS(out, rows, row, TABLE_NAME, TABLE_USER, TABLE_ACCOUNT, TABLE_PARTITION, TABLE_QOS,
		  TABLE_STATE, TABLE_CAUSE, TABLE_SUBMIT, TABLE_START, TABLE_END);
	put_integer_cell(out, row_wait(rows, row));
	PUT_CELLS(out, rows, row, TABLE_ELAPSED, TABLE_LIMIT, TABLE_NODES, TABLE_CPUS, TABLE_GPUS);
	put_fraction_cell(out, cpu_efficiency(rows, row), WHOLE_SHARE);
	PUT_CELLS(out, rows, row, TABLE_MEM_EFF, TABLE_GPU_UTIL, TABLE_ENERGY, TABLE_REASON);
	end_row(out);
}

static int table_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_JOB_SET set = { 0 };

	TRY(node_job_set(node, WITH_CAUSES, &set, err));
	buf_adds(rendering_text(rendering),
		 "job\tname\tuser\taccount\tpartition\tqos\tstate\tcause\t"
		 "submit\tstart\tend\twait_s\telapsed_s\tlimit_s\tnodes\tcpus\tgpus\t"
		 "cpu_eff\tmem_eff\tgpu_util\tenergy_j\treason\n");
	return job_set_write(&set, ALL_COLUMNS & ~COLUMN(TABLE_LINES), write_job, rendering, err);
}

static void write_attempts(const struct job_scan *scan, uint32_t last, struct buf *out)
{
	const struct job_rows *rows = &scan->rows;

	for (uint32_t row = row_first(rows, last); row <= last; row++) {
		if (!(rows->at[TABLE_FLAGS][row] & ROW_IS_ATTEMPT))
			continue;
		put_job_cell(out, rows, row);
		put_integer_cell(out, rows->at[TABLE_EARLIER][row] + 1);
		PUT_CELLS(out, rows, row, TABLE_STATE, TABLE_CAUSE, TABLE_START, TABLE_END,
			  TABLE_NODES);
		end_row(out);
	}
}

static int attempts_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_JOB_SET set = { 0 };

	TRY(node_job_set(node, WITH_CAUSES, &set, err));
	buf_adds(rendering_text(rendering), "job\tattempt\tstate\tcause\tstart\tend\tnodes\n");
	return job_set_write(&set,
			     NAMING_COLUMNS | TIME_COLUMNS | COLUMN(TABLE_EARLIER) |
				     COLUMN(TABLE_CAUSE) | COLUMN(TABLE_NODES),
			     write_attempts, rendering, err);
}

const struct node_type job_set_count_file = { NODE_FILE, .render = count_render };
const struct node_type job_set_table_file = { NODE_FILE, .render = table_render };
const struct node_type job_set_attempts_file = { NODE_FILE, .render = attempts_render };

#include "fs/views/jobs/set_rows.h"

#include "base/escape.h"
#include "base/parallel_for.h"
#include "fs/views/cells.h"
#include "job_table/joins.h"
#include "job_table/subject.h"

enum { PAGES_AT_ONCE = 8 };

int node_named_jobs(const struct node *node, struct job_set *out, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	*out = (struct job_set){ node->snapshot, .with_parents = true, .users_as_written = true };
	mtime_note_unseen_removals();
	if (!node->query)
		return job_table_get(node->snapshot, RECORDS_ONLY, &out->table, err);
	TRY(node_selection(node, &selection, err));
	TRY(job_table_for_lines(selection, &out->table, err));
	return jobs_named(out, selection, err);
}

struct set_writing {
	uint64_t columns;
	job_writer *write;
	struct job_scan scans[PARALLEL_THREADS];
	struct buf texts[PAGES_AT_ONCE];
};

static void set_writing_release(struct set_writing *w)
{
	for (int i = 0; i < PARALLEL_THREADS; i++)
		job_scan_release(&w->scans[i]);
	for (int i = 0; i < PAGES_AT_ONCE; i++)
		buf_release(&w->texts[i]);
}

static int write_page(void *context, unsigned member, size_t page, struct error *err)
{
	struct set_writing *w = context;
	struct job_scan *scan = &w->scans[member];

	TRY(job_scan_page(scan, page, w->columns, err));
	job_scan_note_batches(scan);

	struct buf text =
		w->texts[page % PAGES_AT_ONCE]; /* a copy keeps the threads' caches apart */

	text.len = 0;
	vec_each(row, &scan->chosen)
		w->write(scan, *row, &text);
	w->texts[page % PAGES_AT_ONCE] = text;
	return 0;
}

int job_set_write(const struct job_set *set, uint64_t columns, job_writer *write,
		  struct rendering *rendering, struct error *err)
{
	AUTO(set_writing_release) struct set_writing w = { columns | COLUMN(TABLE_BATCH), write };

	for (unsigned i = 0; i < PARALLEL_THREADS; i++)
		w.scans[i] = (struct job_scan){ set, i };
	for (size_t first = 0, end; first < set->table->pages.len; first = end) {
		end = MIN(first + PAGES_AT_ONCE, set->table->pages.len);
		TRY(parallel_for(first, end, write_page, &w, err));
		for (size_t page = first; page < end; page++)
			buf_add(rendering_text(rendering),
				buf_slice(&w.texts[page % PAGES_AT_ONCE]));
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

void put_job_cell(struct buf *out, const struct job_rows *rows, uint32_t row)
{
	buf_add_decimal(out, (uint64_t)rows->at[TABLE_NUMBER][row]);
	escape_cell_rest(out, row_text(rows, TABLE_SUFFIX, row));
	buf_addc(out, '\t');
}

void put_column_cell(struct buf *out, const struct job_rows *rows, enum job_column column,
		     uint32_t row)
{
	int64_t value = rows->at[column][row];

	if (column < TABLE_TEXTS || column == TABLE_STATE || column == TABLE_CAUSE)
		put_text_cell(out, code_text(rows, column, value));
	else if (column >= TABLE_SUBMIT && column <= TABLE_HEARD)
		put_time_cell(out, value);
	else if (column == TABLE_MEM_EFF || column == TABLE_GPU_UTIL)
		put_fraction_cell(out, value, WHOLE_SHARE);
	else
		put_integer_cell(out, value);
}

static int list_chosen(struct job_scan *scan, void *rendering, struct error *err)
{
	AUTO_BUF name = { 0 };

	vec_each(row, &scan->chosen) {
		name.len = 0;
		row_add_name(&scan->rows, *row, &name);
		TRY(rendering_list(rendering, NODE_DIR, buf_slice(&name), err));
	}
	return 0;
}

int job_set_list(const struct job_set *set, struct rendering *rendering, struct error *err)
{
	return job_set_each(set, NAMING_COLUMNS, list_chosen, rendering, err);
}

int job_set_list_values(const struct job_set *set, enum subject subject,
			struct rendering *rendering, struct error *err)
{
	AUTO(hostset_release) struct hostset values = { 0 };

	TRY(job_set_values(set, subject, &values, err));
	hostset_sort(&values);
	vec_each(value, &values.sorted)
		TRY(rendering_list(rendering, NODE_DIR, *value, err));
	return 0;
}

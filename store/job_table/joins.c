/* From lines to the jobs that they name, and what all joins share. */
#include "job_table/joins.h"

#include "base/cancel.h"
#include "base/mtime_inputs.h"
#include "base/parallel_for.h"
#include "job_table/job_to_rows.h"
#include "jobs/from_lines.h"

enum { FEW_LINES = 4096 };

void join_begin(struct job_set *set)
{
	set->joined = xcalloc(set->table->pages.len + 1, sizeof(*set->joined));
}

void join_add(struct job_set *set, size_t page, uint32_t row, uint64_t lines)
{
	if (!lines)
		return;
	if (!set->joined[page])
		set->joined[page] = xcalloc(set->table->pages.at[page]->rows, sizeof(uint64_t));
	set->joined[page][row] += lines;
}

bool page_may_run(const struct job_page *page, const struct host_intervals *times)
{
	return page->times.first <= page->times.last &&
	       host_intervals_meet(
		       times, 0,
		       (struct interval){
			       page->times.first,
			       window_end(page->has_open_ends ? JOB_UNKNOWN : page->times.last) });
}

struct held_jobs {
	VEC(struct job *) list;
	struct row_maker maker;
	struct page_draft draft;
};

static void held_jobs_release(struct held_jobs *jobs)
{
	vec_each(job, &jobs->list)
		shared_drop(*job);
	vec_release(&jobs->list);
	row_maker_release(&jobs->maker);
	page_draft_release(&jobs->draft);
}

static int hold_job(const struct job *job, void *jobs, UNUSED struct error *err)
{
	vec_push(&((struct held_jobs *)jobs)->list, shared_hold(job));
	return 0;
}

static int listing_order(const void *left, const void *right)
{
	const struct job *a = *(const struct job *const *)left;
	const struct job *b = *(const struct job *const *)right;
	int order = slice_compare(job_key_slice(&a->key), job_key_slice(&b->key));

	return order ? order : COMPARE(a->incarnation, b->incarnation);
}

static int table_of_named(const struct selection *selection, struct job_table **out,
			  struct error *err)
{
	AUTO(held_jobs_release)
	struct held_jobs jobs = { .maker = row_maker_for(selection->snapshot, RECORDS_ONLY) };
	AUTO_DROP struct page_bytes *bytes = page_bytes_new();
	MTIME_IGNORE;

	TRY(jobs_in_lines(selection, hold_job, &jobs, err));
	vec_sort(&jobs.list, listing_order);
	vec_each(job, &jobs.list)
		if (job == jobs.list.at || listing_order(job, job - 1))
			TRY(job_to_rows(&jobs.maker, *job, (struct job_cause){ CAUSE_UNKNOWN },
					&jobs.draft, err));
	*out = job_table_new(RECORDS_ONLY);
	if (jobs.draft.rows)
		job_table_add(*out, page_draft_finish(&jobs.draft, bytes));
	return 0;
}

int job_table_for_lines(const struct selection *selection, struct job_table **out,
			struct error *err)
{
	uint64_t lines = 0;

	for (size_t i = 0; i < selection->spans.len; i++)
		if (segment_may_name_jobs(selection->spans.at[i].segment))
			lines += selection->spans.at[i].lines_end -
				 selection_before(selection, i).lines_end;
	if (lines > FEW_LINES)
		return job_table_get(selection->snapshot, RECORDS_ONLY, out, err);

	int found = lines ? job_table_if_at_hand(selection->snapshot, out, err) : 0;

	return found ? MIN(found, 0) : table_of_named(selection, out, err);
}

struct naming {
	struct job_set *set;
	struct naming_thread {
		struct selection_probe probe;
		struct job_rows rows;
	} threads[PARALLEL_THREADS];
};

static void naming_release(struct naming *naming)
{
	for (int i = 0; i < PARALLEL_THREADS; i++) {
		selection_probe_release(&naming->threads[i].probe);
		job_rows_release(&naming->threads[i].rows);
	}
}

static bool may_be_named(const struct job_page *page, const struct selection *selection)
{
	const struct span *spans = selection->spans.at;

	vec_each(block, &page->line_blocks) {
		size_t next = partition_point(i, selection->spans.len,
					      spans[i].segment->id + spans[i].segment->lines <=
						      *block << LINE_BLOCK_SHIFT);

		if (next < selection->spans.len &&
		    spans[next].segment->id >> LINE_BLOCK_SHIFT <= *block)
			return true;
	}
	return false;
}

static int name_page(void *context, unsigned member, size_t index, struct error *err)
{
	struct naming *naming = context;
	struct naming_thread *own = &naming->threads[member];
	const struct job_page *page = naming->set->table->pages.at[index];

	if (!may_be_named(page, own->probe.selection))
		return 0;
	TRY(cancel_check(err));
	TRY(job_rows_load(&own->rows, page, COLUMN(TABLE_LINES), err));
	for (uint32_t row = 0; row < page->rows; row++) {
		struct line_ranges ranges = row_lines(&own->rows, row);

		vec_each(range, &ranges) {
			int lines = selection_probe_count(&own->probe, *range, err);

			TRY(lines);
			join_add(naming->set, index, row, (uint64_t)lines);
		}
	}
	return 0;
}

int jobs_named(struct job_set *set, const struct selection *selection, struct error *err)
{
	AUTO(naming_release) struct naming naming = { set };

	for (int i = 0; i < PARALLEL_THREADS; i++)
		naming.threads[i].probe.selection = selection;
	join_begin(set);
	return parallel_for(0, set->table->pages.len, name_page, &naming, err);
}

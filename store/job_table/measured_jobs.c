#include "job_table/measured_jobs.h"

#include "base/cancel.h"
#include "base/mtime_inputs.h"
#include "facts/counter/value_index.h"
#include "facts/facts.h"
#include "job_table/attempt.h"
#include "job_table/table.h"

/* Working out so many jobs in passing takes no longer than seeking the one after them. */
enum { SHORT_GAP = 4 };

typedef VEC(uint64_t) sorted_numbers;

struct sample_traces {
	sorted_numbers lines; /* the last of each stretch of lines with samples */
	sorted_numbers jobs;  /* the numbers of those whose ids samples give */
	sorted_numbers hours; /* with samples that name a host and no job */
};

static void traces_release(struct sample_traces *t)
{
	vec_release(&t->lines);
	vec_release(&t->jobs);
	vec_release(&t->hours);
}

static void add_number(sorted_numbers *list, uint64_t number)
{
	if (!list->len || *vec_last(list) != number)
		vec_push(list, number);
}

static int by_number(const void *a, const void *b)
{
	return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool has_between(const sorted_numbers *list, uint64_t first, uint64_t last)
{
	size_t at = partition_point(i, list->len, list->at[i] < first);

	return at < list->len && list->at[at] <= last;
}

static int find_lines(const struct snapshot *snapshot, sorted_numbers *out, struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_RUN, S(""), S(""));
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0)
		add_number(out, fact.segment->id + fact.line);
	vec_sort(out, by_number);
	return found;
}

static int add_job(const struct job *job, void *numbers, UNUSED struct error *err)
{
	add_number(numbers, job->id.number);
	return 0;
}

/* An id may be the raw one of an array's task, which is listed under another number. */
static int find_jobs(const struct snapshot *snapshot, sorted_numbers *out, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_open(snapshot, FACT_JOB_VALUES, S(""), S(""));
	struct job_key latest = { 0 };
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		if (fact.key.len < JOB_KEY_BYTES || slice_starts(fact.key, job_key_slice(&latest)))
			continue;
		memcpy(&latest, fact.key.ptr, JOB_KEY_BYTES);
		add_number(out, job_key_id(job_key_slice(&latest)).number);
		TRY(jobs_at(snapshot, &latest, add_job, out, err));
	}
	vec_sort(out, by_number);
	return found;
}

static int find_hours(const struct snapshot *snapshot, sorted_numbers *out, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_open(snapshot, FACT_HOST_VALUES, S(""), S(""));
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0)
		add_number(out, get_fixed(&(struct wire){ fact.key }, HOUR_BYTES));
	return found;
}

static bool page_may_have_lines(const struct sample_traces *t, const struct job_page *page)
{
	vec_each(block, &page->line_blocks)
		if (has_between(&t->lines, *block << LINE_BLOCK_SHIFT,
				((*block + 1) << LINE_BLOCK_SHIFT) - 1))
			return true;
	return false;
}

/* It looks only at the columns that are loaded. */
static bool row_may_be_measured(const struct sample_traces *t, const struct job_rows *rows,
				uint32_t row)
{
	uint64_t number = (uint64_t)rows->at[TABLE_NUMBER][row];
	struct line_ranges lines = { 0 };
	struct interval ran;

	if (has_between(&t->jobs, number, number))
		return true;
	if (t->hours.len && row_window(rows, row, &ran) &&
	    has_between(&t->hours, lead_hour(ran.first), lead_hour(ran.last)))
		return true;
	if (rows->loaded & COLUMN(TABLE_LINES))
		lines = row_lines(rows, row);
	vec_each(range, &lines)
		if (has_between(&t->lines, range->first, range->first + range->count - 1))
			return true;
	return false;
}

typedef VEC(struct job_numbers) number_ranges;

static int find_ranges(const struct sample_traces *t, const struct job_table *table,
		       number_ranges *out, struct error *err)
{
	AUTO_JOB_ROWS rows = { 0 };
	size_t gap = SHORT_GAP;

	vec_each(at, &table->pages) {
		const struct job_page *page = *at;
		uint64_t columns = COLUMN(TABLE_NUMBER) | (t->hours.len ? TIME_COLUMNS : 0) |
				   (page_may_have_lines(t, page) ? COLUMN(TABLE_LINES) : 0);

		TRY(cancel_check(err));
		TRY(job_rows_load(&rows, page, columns, err));
		for (uint32_t row = 0; row < page->rows; row++, gap++) {
			uint64_t number = (uint64_t)rows.at[TABLE_NUMBER][row];

			if (!row_may_be_measured(t, &rows, row))
				continue;
			if (!out->len || (gap >= SHORT_GAP && vec_last(out)->last != number))
				vec_push(out, (struct job_numbers){ number });
			vec_last(out)->last = number;
			gap = 0;
		}
	}
	return 0;
}

int measured_jobs_each(const struct snapshot *snapshot, job_visitor *visit, void *context,
		       struct error *err)
{
	AUTO(traces_release) struct sample_traces traces = { 0 };
	AUTO_FREE number_ranges ranges = { 0 };
	AUTO_DROP struct job_table *table = NULL;

	TRY(find_lines(snapshot, &traces.lines, err));
	if (!traces.lines.len)
		return 0;
	TRY(find_jobs(snapshot, &traces.jobs, err));
	TRY(find_hours(snapshot, &traces.hours, err));
	TRY(job_table_get(snapshot, RECORDS_ONLY, &table, err));
	mtime_note_batch(table->batch_time);
	TRY(find_ranges(&traces, table, &ranges, err));
	vec_each(range, &ranges)
		TRY(jobs_between(snapshot, *range, visit, context, err));
	return 0;
}

#include "job_table/update.h"

#include "base/parallel_for.h"
#include "base/wire.h"
#include "base/zone.h"
#include "job_table/job_queue.h"
#include "job_table/job_to_rows.h"

enum {
	PAGE_ROWS = 4096,
	LARGEST_PAGE = 4 * PAGE_ROWS, /* only an array that is larger lies in several */
	MOST_NEW_STRETCHES = 32,
	KEPT_IN_MEMORY = 512 << 10,
};

/* The jobs within some numbers, which one thread works on. No number lies in two stretches. */
struct page_stretch {
	struct job_numbers numbers;
	size_t first_page, end_page; /* of the base */
	VEC(const struct job_page *) pages;
};

struct table_update {
	const struct snapshot *snapshot;
	const struct job_table *base;
	const struct job_number_ranges *touched;
	const struct zone *zone;
	VEC(struct page_stretch) stretches;
	struct page_bytes *bytes[PARALLEL_THREADS];
};

static void table_update_release(struct table_update *u)
{
	vec_each(stretch, &u->stretches) {
		vec_each(page, &stretch->pages)
			shared_drop(*page);
		vec_release(&stretch->pages);
	}
	vec_release(&u->stretches);
	for (int i = 0; i < PARALLEL_THREADS; i++)
		shared_drop(u->bytes[i]);
}

/* Merges the rows that a stretch keeps with those that are made anew. */
struct stretch_writer {
	const struct table_update *update;
	struct page_stretch *stretch;
	struct page_bytes *bytes;
	struct job_queue queue;
	struct row_maker maker;
	struct page_draft draft;
	bool follows_cut; /* the draft starts in the middle of an array */
	struct job_rows old;
	size_t old_page;
	uint32_t old_row;
	uint64_t old_left; /* rows */
};

static void stretch_writer_release(struct stretch_writer *w)
{
	job_queue_release(&w->queue);
	row_maker_release(&w->maker);
	page_draft_release(&w->draft);
	job_rows_release(&w->old);
}

static int end_page(struct stretch_writer *w, struct error *err)
{
	if (w->draft.rows)
		vec_push(&w->stretch->pages, page_draft_finish(&w->draft, w->bytes));
	return spool_drain(&w->bytes->spool, err);
}

/* Ends the page if it is time to, but not so as to leave a few old rows to a page of their own. */
static int begin_job(struct stretch_writer *w, uint64_t number, struct error *err)
{
	uint32_t rows = w->draft.rows;
	bool is_new = rows && number != (uint64_t)*vec_last(&w->draft.values[TABLE_NUMBER]);
	bool is_full = rows >= PAGE_ROWS && (!w->old_left || w->old_left >= PAGE_ROWS / 2);

	if (rows < LARGEST_PAGE && !(is_new && (is_full || w->follows_cut)))
		return 0;
	w->follows_cut = !is_new;
	return end_page(w, err);
}

static int write_queued(struct stretch_writer *w, struct error *err)
{
	if (w->maker.depth == WITH_CAUSES)
		TRY(job_queue_find_causes(&w->queue, &w->maker.causes, err));
	vec_each(queued, &w->queue.jobs) {
		TRY(begin_job(w, queued->job->id.number, err));
		TRY(job_to_rows(&w->maker, queued->job, queued->cause, &w->draft, err));
	}
	job_queue_clear(&w->queue);
	return 0;
}

static int add_job(const struct job *job, void *context, struct error *err)
{
	struct stretch_writer *w = context;

	return job_queue_add(&w->queue, job) ? write_queued(w, err) : 0;
}

/* Goes through the old rows up to and with this number, and keeps them or not. */
static int pass_old_rows(struct stretch_writer *w, uint64_t last, bool keeps, struct error *err)
{
	for (; w->old_left; w->old_left--) {
		const struct job_page *page = w->update->base->pages.at[w->old_page];

		if (!w->old_row)
			TRY(job_rows_load(&w->old, page, ALL_COLUMNS, err));

		uint64_t number = (uint64_t)w->old.at[TABLE_NUMBER][w->old_row];

		if (number > last)
			break;
		if (keeps) {
			struct job_row row = row_whole(&w->old, w->old_row);

			TRY(row.numbers[TABLE_EARLIER] ? 0 : begin_job(w, number, err));
			page_draft_add(&w->draft, &row);
		}
		w->old_row = (w->old_row + 1) % page->rows;
		w->old_page += !w->old_row;
	}
	return 0;
}

static int write_stretch(void *context, unsigned member, size_t index, struct error *err)
{
	const struct table_update *u = context;
	struct page_stretch *stretch = &u->stretches.at[index];
	const struct job_numbers *ranges = u->touched->at;
	size_t next = partition_point(i, u->touched->len, ranges[i].last < stretch->numbers.first);
	bool is_touched = next < u->touched->len && ranges[next].first <= stretch->numbers.last;
	IN_ZONE(u->zone); /* that of the dates in jobs' names, even in an ingest */
	AUTO(stretch_writer_release)
	struct stretch_writer w = { u, stretch, u->bytes[member],
				    .maker = row_maker_for(u->snapshot, u->base->depth),
				    .old_page = stretch->first_page };

	for (size_t i = stretch->first_page; i < stretch->end_page; i++) {
		if (is_touched)
			w.old_left += u->base->pages.at[i]->rows;
		else
			vec_push(&stretch->pages, shared_hold(u->base->pages.at[i]));
	}
	for (; next < u->touched->len && ranges[next].first <= stretch->numbers.last; next++) {
		struct job_numbers fresh = { MAX(ranges[next].first, stretch->numbers.first),
					     MIN(ranges[next].last, stretch->numbers.last) };

		TRY(fresh.first ? pass_old_rows(&w, fresh.first - 1, true, err) : 0);
		TRY(pass_old_rows(&w, fresh.last, false, err));
		TRY(jobs_between(u->snapshot, fresh, add_job, &w, err));
		TRY(write_queued(&w, err));
	}
	TRY(pass_old_rows(&w, UINT64_MAX, true, err));
	return end_page(&w, err);
}

static void start_stretch(struct table_update *u, uint64_t number, size_t page)
{
	if (u->stretches.len)
		vec_last(&u->stretches)->numbers.last = number - 1;
	vec_push(&u->stretches, (struct page_stretch){ { number, UINT64_MAX }, page, page });
}

static uint64_t number_of_bound(const struct key_bound *bound)
{
	return get_fixed(&(struct wire){ { bound->bytes, JOB_NUMBER_BYTES } }, JOB_NUMBER_BYTES);
}

/*
 * Jobs beyond the base are shared out at a number from each full segment. A later segment gives one
 * from later in its range, as all may span the same numbers: outputs come user by user.
 */
static void plan_new_stretches(struct table_update *u)
{
	size_t pages = u->base->pages.len;
	uint64_t known = pages ? u->base->pages.at[pages - 1]->last_number : 0;
	AUTO_FREE VEC(uint64_t) starts = { 0 };

	vec_each(segment, &u->snapshot->segments) {
		uint64_t least = number_of_bound(&(*segment)->facts[FACT_JOB].min);
		uint64_t most = number_of_bound(&(*segment)->facts[FACT_JOB].max);
		uint64_t number = least + (most - least) / u->snapshot->segments.len *
						  (uint64_t)(segment - u->snapshot->segments.at);

		if (segment_may_name_jobs(*segment) && (*segment)->lines > PAGE_ROWS &&
		    number > known)
			vec_push(&starts, number);
	}
	vec_sort(&starts, compare_u64);
	for (size_t i = 1; i < starts.len; i += 1 + starts.len / MOST_NEW_STRETCHES)
		if (starts.at[i] > vec_last(&u->stretches)->numbers.first)
			start_stretch(u, starts.at[i], pages);
}

static void plan_stretches(struct table_update *u)
{
	const struct job_page *const *pages = u->base->pages.at;

	start_stretch(u, 0, 0);
	for (size_t i = 0; i < u->base->pages.len; i++) {
		if (i && pages[i]->first_number > pages[i - 1]->last_number)
			start_stretch(u, pages[i]->first_number, i);
		vec_last(&u->stretches)->end_page++;
	}
	plan_new_stretches(u);
}

int job_table_update(const struct snapshot *snapshot, const struct job_table *base,
		     const struct job_number_ranges *touched, struct job_table **out,
		     struct error *err)
{
	AUTO(table_update_release)
	struct table_update u = { snapshot, base, touched,
				  zone_named(store_zone(snapshot->store)) };

	for (int i = 0; i < PARALLEL_THREADS; i++)
		u.bytes[i] = page_bytes_new();
	plan_stretches(&u);
	TRY(parallel_for(0, u.stretches.len, write_stretch, &u, err));
	for (int i = 0; i < PARALLEL_THREADS; i++) {
		if (spool_size(&u.bytes[i]->spool) > KEPT_IN_MEMORY)
			spool_park(&u.bytes[i]->spool);
		vec_trim(&u.bytes[i]->spool.tail);
	}
	*out = job_table_new(base->depth);
	vec_each(stretch, &u.stretches)
		vec_each(page, &stretch->pages)
			job_table_add(*out, TAKE(*page));
	return 0;
}

int job_table_make(const struct snapshot *snapshot, enum table_depth depth, struct job_table **out,
		   struct error *err)
{
	AUTO_DROP struct job_table *empty = job_table_new(depth);
	struct job_number_ranges all = { &(struct job_numbers){ 0, UINT64_MAX }, 1 };

	return job_table_update(snapshot, empty, &all, out, err);
}

#include "job_table/job_set.h"

#include "base/cancel.h"
#include "base/hostlist.h"
#include "base/mtime_inputs.h"
#include "base/parallel_for.h"
#include "job_table/subject.h"
#include "jobs/users.h"

void job_set_release(struct job_set *set)
{
	for (size_t i = 0; set->joined && i < set->table->pages.len; i++)
		free(set->joined[i]);
	free(set->joined);
	shared_drop(set->table);
}

void job_scan_release(struct job_scan *scan)
{
	job_rows_release(&scan->rows);
	vec_release(&scan->chosen);
	vec_release(&scan->times);
	vec_release(&scan->verdicts);
	arena_release(&scan->names);
}

/* Spells out the names of users that a dump cut short. */
static int complete_users(struct job_scan *scan, struct error *err)
{
	AUTO_BUF whole = { 0 };

	arena_release(&scan->names);
	vec_each(name, &scan->rows.dictionaries[TABLE_USER].texts) {
		if (!slice_ends(*name, S("+")))
			continue;
		TRY(user_whole_name(scan->set->snapshot, *name, &whole, err));
		*name = arena_copy(&scan->names, buf_slice(&whole));
	}
	return 0;
}

static int load(struct job_scan *scan, uint64_t columns, struct error *err)
{
	const struct job_set *set = scan->set;
	const struct job_page *page = set->table->pages.at[scan->page];
	bool had_users = scan->rows.page == page && scan->rows.loaded & COLUMN(TABLE_USER);

	TRY(job_rows_load(&scan->rows, page, columns, err));
	/* Only the whole name on a record makes its user a job's owner. */
	if (had_users || !(columns & COLUMN(TABLE_USER)) || set->users_as_written ||
	    set->only_users_own)
		return 0;
	return complete_users(scan, err);
}

static int choose_all(struct job_scan *scan, struct error *err)
{
	const struct job_set *set = scan->set;
	const uint64_t *joined = set->joined ? set->joined[scan->page] : NULL;
	int64_t wanted = ROW_IS_LAST | (set->only_users_own ? ROW_IS_USERS_OWN : 0);
	int64_t asked = wanted | (set->with_parents ? 0 : ROW_IS_PARENT);
	size_t count = 0;

	TRY(load(scan, COLUMN(TABLE_FLAGS), err));
	vec_reserve(&scan->chosen, scan->rows.page->rows);
	for (uint32_t row = 0; row < scan->rows.page->rows; row++) {
		scan->chosen.at[count] = row;
		count += (scan->rows.at[TABLE_FLAGS][row] & asked) == wanted &&
			 (!joined || joined[row]);
	}
	scan->chosen.len = count;
	return 0;
}

static int stop_if_named(struct slice node, void *step, UNUSED struct error *err)
{
	return filter_names(step, node) ? -EEXIST : 0;
}

static bool step_names(const struct filter *step, struct slice text)
{
	struct error ignored;

	if (step->subject != SUBJECT_HOST)
		return filter_names(step, text);
	return text.len && hostlist_each(text, stop_if_named, (void *)step, &ignored) == -EEXIST;
}

/* Each distinct text of the page is judged once. A node may be that of any attempt. */
static int keep_named(struct job_scan *scan, const struct filter *step, struct error *err)
{
	enum job_column column = subject_column(step->subject);
	bool any_attempt = step->subject == SUBJECT_HOST;
	const struct job_rows *rows = &scan->rows;
	size_t kept = 0;

	TRY(load(scan, COLUMN(column) | (any_attempt ? COLUMN(TABLE_EARLIER) : 0), err));
	vec_reserve(&scan->verdicts, column_codes(rows, column));
	memset(scan->verdicts.at, -1, column_codes(rows, column));
	vec_each(last, &scan->chosen) {
		bool named = false;

		for (uint32_t row = any_attempt ? row_first(rows, *last) : *last; row <= *last;
		     row++) {
			int64_t code = rows->at[column][row];

			if (scan->verdicts.at[code] < 0)
				scan->verdicts.at[code] =
					(int8_t)step_names(step, code_text(rows, column, code));
			named |= scan->verdicts.at[code];
		}
		scan->chosen.at[kept] = *last;
		kept += named != step->negated;
	}
	scan->chosen.len = kept;
	return 0;
}

/* As for any other key, not-time leaves the jobs that by-time does not choose. */
static int keep_timed(struct job_scan *scan, const struct filter *step, struct error *err)
{
	const struct job_rows *rows = &scan->rows;
	size_t kept = 0;

	TRY(load(scan, TIME_COLUMNS | COLUMN(TABLE_EARLIER), err));
	vec_each(last, &scan->chosen) {
		struct interval life;
		bool named = false;

		for (uint32_t row = row_first(rows, *last); row <= *last; row++)
			named |= row_life(rows, row, scan->set->table->latest_time, &life) &&
				 intervals_meet(&step->times, life);
		scan->chosen.at[kept] = *last;
		kept += named != step->negated;
	}
	scan->chosen.len = kept;
	return 0;
}

static bool may_have_jobs(const struct job_set *set, size_t index)
{
	const struct job_page *page = set->table->pages.at[index];
	struct interval times = { page->times.first, page->has_open_ends ? set->table->latest_time
									 : page->times.last };

	if (set->numbers &&
	    (page->last_number < set->numbers->first || page->first_number > set->numbers->last))
		return false;
	filter_each(step, set->filter)
		if (step->subject == SUBJECT_TIME && !step->negated &&
		    !intervals_meet(&step->times, times))
			return false;
	return !set->joined || set->joined[index];
}

int job_scan_page(struct job_scan *scan, size_t page, uint64_t columns, struct error *err)
{
	scan->page = page;
	scan->chosen.len = 0;
	if (!may_have_jobs(scan->set, page))
		return 0;
	if (!scan->times.at)
		scan->times = filter_times(scan->set->filter);
	TRY(cancel_check(err));
	TRY(choose_all(scan, err));
	filter_each(step, scan->set->filter)
		if (scan->chosen.len)
			TRY((step->subject == SUBJECT_TIME ? keep_timed : keep_named)(scan, step,
										      err));
	if (scan->chosen.len)
		TRY(load(scan, columns, err));
	return scan->chosen.len > 0;
}

struct job_walk {
	uint64_t columns;
	page_visitor *visit;
	void *context;
	struct job_scan scans[PARALLEL_THREADS];
};

static void job_walk_release(struct job_walk *walk)
{
	for (int i = 0; i < PARALLEL_THREADS; i++)
		job_scan_release(&walk->scans[i]);
}

static int visit_page(void *context, unsigned member, size_t page, struct error *err)
{
	struct job_walk *walk = context;
	int any = job_scan_page(&walk->scans[member], page, walk->columns, err);

	return any > 0 ? walk->visit(&walk->scans[member], walk->context, err) : any;
}

int job_set_each(const struct job_set *set, uint64_t columns, page_visitor *visit, void *context,
		 struct error *err)
{
	AUTO(job_walk_release) struct job_walk walk = { columns, visit, context, { { set } } };

	for (size_t page = 0; page < set->table->pages.len; page++)
		TRY(visit_page(&walk, 0, page, err));
	return 0;
}

int job_set_each_at_once(const struct job_set *set, uint64_t columns, page_visitor *visit,
			 void *context, struct error *err)
{
	AUTO(job_walk_release) struct job_walk walk = { columns, visit, context };

	for (unsigned i = 0; i < PARALLEL_THREADS; i++)
		walk.scans[i] = (struct job_scan){ set, i };
	return parallel_for(0, set->table->pages.len, visit_page, &walk, err);
}

static int count_chosen(struct job_scan *scan, void *count, UNUSED struct error *err)
{
	*(_Atomic uint64_t *)count += scan->chosen.len;
	return 0;
}

int job_set_count(const struct job_set *set, uint64_t *out, struct error *err)
{
	_Atomic uint64_t count = 0;

	if (set->filter || set->joined || set->with_parents || set->only_users_own)
		TRY(job_set_each_at_once(set, 0, count_chosen, &count, err));
	else
		vec_each(page, &set->table->pages)
			count += (*page)->jobs;
	*out = count;
	return 0;
}

uint64_t job_scan_lines(const struct job_scan *scan, uint32_t row)
{
	return scan->set->joined ? scan->set->joined[scan->page][row]
				 : row_line_count(&scan->rows, row);
}

void job_scan_note_batches(const struct job_scan *scan)
{
	int64_t latest = 0;

	vec_each(row, &scan->chosen)
		latest = MAX(latest, scan->rows.at[TABLE_BATCH][*row]);
	mtime_note_batch(latest);
}

struct value_search {
	enum job_column column;
	struct hostset *found;
};

static int add_values(struct job_scan *scan, void *context, UNUSED struct error *err)
{
	const struct value_search *search = context;
	const struct job_rows *rows = &scan->rows;
	bool is_nodes = search->column == TABLE_NODES;
	AUTO_FREE bool *seen = xcalloc(column_codes(rows, search->column), sizeof(*seen));

	vec_each(last, &scan->chosen)
		for (uint32_t row = is_nodes ? row_first(rows, *last) : *last; row <= *last; row++)
			seen[rows->at[search->column][row]] = true;
	for (size_t code = 0; code < column_codes(rows, search->column); code++) {
		struct slice text = code_text(rows, search->column, (int64_t)code);

		if (seen[code] && text.len && is_nodes)
			hostset_add_list(search->found, text);
		else if (seen[code] && text.len)
			intern(&search->found->names, text);
	}
	return 0;
}

int job_set_values(const struct job_set *set, enum subject subject, struct hostset *out,
		   struct error *err)
{
	struct value_search search = { subject_column(subject), out };

	return job_set_each(set, COLUMN(search.column) | COLUMN(TABLE_EARLIER), add_values, &search,
			    err);
}

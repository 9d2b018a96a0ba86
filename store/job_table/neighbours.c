/* From a job to the others that shared its nodes. These need not be hosts of any line. */
#include "base/hostlist.h"
#include "job_table/joins.h"
#include "jobs/group.h"
#include "jobs/nodes.h"

struct home {
	const struct job *job;
	struct interner parts; /* the names of the job, or of its tasks */

	/* Its nodes. One with a domain is also here as "cn04.", which a bare cn04 looks for. */
	struct interner nodes;
	struct host_intervals stays; /* by their numbers in `nodes` */
	struct host_intervals times;

	struct interval during; /* of the list that is being walked */
	bool met;
	struct buf scratch;
};

static void home_release(struct home *home)
{
	intern_release(&home->parts);
	intern_release(&home->nodes);
	vec_release(&home->stays);
	vec_release(&home->times);
	buf_release(&home->scratch);
}

static int add_stay(struct slice name, void *context, UNUSED struct error *err)
{
	struct home *home = context;
	size_t short_len = host_short_name(name).len;

	vec_push(&home->stays, (struct host_interval){ intern(&home->nodes, name), home->during });
	if (short_len < name.len)
		vec_push(&home->stays,
			 (struct host_interval){
				 intern(&home->nodes, slice_head(name, short_len + 1)),
				 home->during });
	return 0;
}

static bool stayed_on(const struct home *home, struct slice name)
{
	uint32_t node = intern_find(&home->nodes, name);

	return node != INTERN_NONE && host_intervals_meet(&home->stays, node, home->during);
}

static int look_at_node(struct slice name, void *context, UNUSED struct error *err)
{
	struct home *home = context;
	struct slice short_name = host_short_name(name);

	if (home->met)
		return 0;
	buf_set(&home->scratch, short_name);
	if (short_name.len == name.len)
		buf_addc(&home->scratch, '.');
	home->met = stayed_on(home, name) || stayed_on(home, buf_slice(&home->scratch));
	return 0;
}

static int add_stays(const struct job *job, void *context, struct error *err)
{
	struct home *home = context;

	intern(&home->parts, slice_of(job->name));
	vec_each(attempt, &job->attempts) {
		if (!attempt_window(attempt, &home->during.first, &home->during.last) ||
		    !node_list_count(attempt->texts[JOB_NODES]))
			continue;
		vec_push(&home->times, (struct host_interval){ 0, home->during });
		TRY(hostlist_each(attempt->texts[JOB_NODES], add_stay, home, err));
	}
	return 0;
}

static bool is_cut_from(struct slice cut, struct slice whole)
{
	return slice_chop(&cut, S("+")) && slice_starts(whole, cut);
}

static bool are_other_clusters(struct slice a, struct slice b)
{
	return a.len && b.len && !slice_eq(a, b) && !is_cut_from(a, b) && !is_cut_from(b, a);
}

static bool is_other_job(struct home *home, const struct job_rows *rows, uint32_t row)
{
	home->scratch.len = 0;
	row_add_name(rows, row, &home->scratch);
	return intern_find(&home->parts, buf_slice(&home->scratch)) == INTERN_NONE &&
	       !are_other_clusters(home->job->cluster, row_text(rows, TABLE_CLUSTER, row));
}

static int join_page(struct home *home, struct job_set *set, size_t page, struct job_rows *rows,
		     struct error *err)
{
	TRY(job_rows_load(rows, set->table->pages.at[page], TIME_COLUMNS | COLUMN(TABLE_NODES),
			  err));
	for (uint32_t row = 0; row < rows->page->rows; row++) {
		struct slice nodes = row_text(rows, TABLE_NODES, row);

		if (row_window(rows, row, &home->during) &&
		    host_intervals_meet(&home->times, 0, home->during) && node_list_count(nodes))
			TRY(hostlist_each(nodes, look_at_node, home, err));
		if (!home->met || !(rows->at[TABLE_FLAGS][row] & ROW_IS_LAST))
			continue;
		home->met = false;
		TRY(job_rows_load(rows, rows->page,
				  NAMING_COLUMNS | COLUMN(TABLE_CLUSTER) | COLUMN(TABLE_LINES),
				  err));
		if (is_other_job(home, rows, row))
			join_add(set, page, row, row_line_count(rows, row));
	}
	return 0;
}

int jobs_beside(struct job_set *set, const struct job *job, struct error *err)
{
	AUTO(home_release) struct home home = { job };
	AUTO_JOB_ROWS rows = { 0 };

	TRY(job_each_part(set->snapshot, job, add_stays, &home, err));
	host_intervals_merge(&home.stays);
	host_intervals_merge(&home.times);
	join_begin(set);
	for (size_t page = 0; page < set->table->pages.len; page++)
		if (page_may_run(set->table->pages.at[page], &home.times))
			TRY(join_page(&home, set, page, &rows, err));
	return 0;
}

#include "job_table/touched.h"

#include "base/calendar.h"
#include "base/cancel.h"
#include "facts/facts.h"
#include "job_table/job_to_rows.h"
#include "job_table/joins.h"
#include "jobs/from_lines.h"
#include "jobs/why/cause.h"

enum {
	MOST_LINES = 1 << 22,
	SEEK_NUMBERS = 16, /* reading so many jobs in vain costs about as much as a seek */
};

/* A line of one of its nodes may explain a job if it lies this near to when the job ran. */
#define NODE_LINE_REACH ((int64_t)HOUR * MICROS)

static int range_order(const void *a, const void *b)
{
	return COMPARE(((const struct job_numbers *)a)->first,
		       ((const struct job_numbers *)b)->first);
}

static void touch(struct job_number_ranges *numbers, uint64_t number)
{
	struct job_numbers *last = numbers->len ? vec_last(numbers) : NULL;

	if (last && number >= last->first && number <= last->last + 1 && last->last < UINT64_MAX)
		last->last = MAX(last->last, number);
	else
		vec_push(numbers, (struct job_numbers){ number, number });
}

static void join_ranges(struct job_number_ranges *numbers, uint64_t gap)
{
	size_t kept = 0;

	vec_sort(numbers, range_order);
	vec_each(range, numbers) {
		struct job_numbers *last = kept ? &numbers->at[kept - 1] : NULL;

		if (last && (range->first <= last->last || range->first - last->last <= gap))
			last->last = MAX(last->last, range->last);
		else
			numbers->at[kept++] = *range;
	}
	numbers->len = kept;
}

static int touch_key(const struct job_key *key, void *numbers, UNUSED struct error *err)
{
	touch(numbers, job_key_id(job_key_slice(key)).number);
	return 0;
}

/* The facts on the segment's lines from `first_new` on, dead ones too. */
static int touch_claims(const struct snapshot *snapshot, const struct segment *segment,
			enum fact_table table, uint64_t first_new, struct job_number_ranges *out,
			struct error *err)
{
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	struct fact fact;
	int found;

	TRY(cancel_check(err));
	while ((found = stored_fact_next(&cursor, snapshot, segment, table, &fact, err)) > 0)
		if (segment->id + fact.line >= first_new)
			TRY(fact_each_job(snapshot, table, &fact, touch_key, out, err));
	return found;
}

/* A claim under a task's raw id counts for the task, which has its array's number. */
static int touch_arrays(const struct snapshot *snapshot, struct job_numbers raw_ids,
			struct job_number_ranges *out, struct error *err)
{
	struct job_key first = job_key_of(&(struct job_id){ raw_ids.first });
	struct job_key last = job_key_of(&(struct job_id){ raw_ids.last });
	AUTO(facts_close_p)
	struct facts *facts =
		facts_open(snapshot, FACT_JOB, job_key_slice(&first), job_key_slice(&last));
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		AUTO(arena_release) struct arena arena = { 0 };
		struct claim claim;

		if (claim_decode(fact.key, fact.value, &arena, &claim) &&
		    claim.id.kind != PART_NONE)
			touch(out, claim.id.number);
	}
	return found;
}

struct node_news {
	struct job_number_ranges *numbers;
	bool has_counters;
};

static int touch_chosen(struct job_scan *scan, void *context, UNUSED struct error *err)
{
	const struct node_news *news = context;

	vec_each(row, &scan->chosen) {
		int64_t cause = scan->rows.at[TABLE_CAUSE][*row];

		if (news->has_counters || cause == CAUSE_UNKNOWN || cause > CAUSE_RUNNING)
			touch(news->numbers, (uint64_t)scan->rows.at[TABLE_NUMBER][*row]);
	}
	return 0;
}

/* A node's new line may be the cause of a failure, and its new sample any job's. */
static int touch_by_nodes(const struct snapshot *snapshot, const struct job_table *table,
			  uint64_t first_new, struct job_number_ranges *out, struct error *err)
{
	struct line_ranges lines = { 0 };
	struct node_news news = { out };

	for (size_t i = snapshot_find(snapshot, first_new); i < snapshot->segments.len; i++) {
		const struct segment *segment = snapshot->segments.at[i];
		uint64_t first = MAX(segment->id, first_new);

		vec_push(&lines, (struct line_range){
					 first, (uint32_t)(segment->id + segment->lines - first) });
		news.has_counters |= segment_has_samples(segment);
	}

	AUTO_DROP struct query *query = query_listed_lines(lines.at, lines.len);
	AUTO_DROP struct selection *selection = NULL;
	AUTO_JOB_SET set = { snapshot, shared_hold(table), .with_parents = true };

	TRY(selection_run(query, snapshot, NULL, &selection, err));
	TRY(jobs_running(&set, selection, NODE_LINE_REACH, err));
	return job_set_each(&set, COLUMN(TABLE_NUMBER) | COLUMN(TABLE_CAUSE), touch_chosen, &news,
			    err);
}

/* 1 if the segment has lost lines since, 0 if not, and -1 if `forget` took them. */
static int losses_since(const struct snapshot *snapshot, const struct segment *segment,
			const struct table_stamp *since)
{
	size_t count;
	const struct dead_range *dead = snapshot_dead(snapshot, segment, &count);
	int losses = 0;

	for (size_t i = 0; i < count; i++) {
		if (dead[i].forgotten && dead[i].batch_time > since->latest_batch)
			return -1;
		losses |= dead[i].batch_time >= since->latest_batch;
	}
	return losses;
}

int jobs_touched(const struct snapshot *snapshot, const struct job_table *table,
		 const struct table_stamp *since, struct job_number_ranges *out, struct error *err)
{
	static const enum fact_table tables[] = { FACT_JOB, FACT_JOB_PATH, FACT_JOB_VALUES };
	bool has_kills = since->kills != snapshot->dead->kills;
	uint64_t added = snapshot->lines - since->lines;

	if (added > MOST_LINES && added > since->lines)
		return 0;
	for (size_t i = has_kills ? 0 : snapshot_find(snapshot, since->lines);
	     i < snapshot->segments.len; i++) {
		const struct segment *segment = snapshot->segments.at[i];
		int losses = has_kills ? losses_since(snapshot, segment, since) : 0;

		if (losses < 0)
			return 0;
		if (!losses && segment->id + segment->lines <= since->lines)
			continue;
		for (size_t t = 0; t < COUNT_OF(tables); t++)
			TRY(touch_claims(snapshot, segment, tables[t], losses ? 0 : since->lines,
					 out, err));
	}
	join_ranges(out, SEEK_NUMBERS);

	AUTO_FREE struct job_number_ranges arrays = { 0 };

	vec_each(range, out)
		TRY(touch_arrays(snapshot, *range, &arrays, err));
	vec_each(range, &arrays)
		vec_push(out, *range);
	if (table->depth == WITH_CAUSES)
		TRY(touch_by_nodes(snapshot, table, since->lines, out, err));
	join_ranges(out, 1);
	return 1;
}

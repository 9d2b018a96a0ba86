#include "jobs/candidates.h"

#include "base/cancel.h"
#include "base/mtime_inputs.h"
#include "db/segment/chunk.h"
#include "facts/facts.h"
#include "facts/job/output_path.h"
#include "jobs/load.h"
#include "jobs/nodes.h"
#include "jobs/own_files.h"

/* Scattered times are joined into about this many ranges of keys, as each costs a seek. */
enum { MOST_RANGES = 1024 };

void candidates_release(struct candidates *candidates)
{
	sorter_free_p(&candidates->keys);
	candidates->keys = NULL;
}

static int add_key(struct candidates *candidates, struct slice key, struct error *err)
{
	if (!candidates->keys)
		candidates->keys = sorter_new(SORTER_MEMORY / 2);
	return sorter_add(candidates->keys, key, S(""), err);
}

/* A claim is stored with the last of its lines. One that is damaged is reported when loaded. */
static bool claim_touches(const struct fact *fact, const struct lineset *set)
{
	AUTO(arena_release) struct arena arena = { 0 };
	struct claim claim;

	if (lineset_has(set, fact->line) || !claim_decode(fact->key, fact->value, &arena, &claim))
		return true;
	return claim.lines > 1 &&
	       lineset_next(set, fact->line + 1 - MIN(claim.lines, fact->line + 1)) < fact->line;
}

static int add_job(const struct job_key *key, void *candidates, struct error *err)
{
	return add_key(candidates, job_key_slice(key), err);
}

static int add_from_table(struct candidates *candidates, const struct segment *segment,
			  enum fact_table table, const struct lineset *set, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_of_segment(candidates->snapshot, table, segment);
	uint32_t first = lineset_next(set, 0);
	AUTO_BUF added = { 0 };
	struct fact fact;
	int found;
	MTIME_SKIM;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		if (table == FACT_JOB ? fact.key.len != JOB_KEY_BYTES : !fact.key.len)
			return segment_damaged(candidates->snapshot->store, segment, err);
		if (table == FACT_JOB_PATH && *fact.key.ptr != PATH_OF_FILE)
			return 0;
		if (fact.line < first || slice_eq(fact.key, buf_slice(&added)) ||
		    !claim_touches(&fact, set))
			continue;
		buf_set(&added, fact.key);
		TRY(table == FACT_JOB ? add_key(candidates, fact.key, err)
				      : own_files_jobs(candidates->snapshot, fact.key, add_job,
						       candidates, err));
	}
	return found;
}

int candidates_from_lines(struct candidates *candidates, const struct segment *segment,
			  const struct lineset *set, struct error *err)
{
	TRY(add_from_table(candidates, segment, FACT_JOB, set, err));
	return add_from_table(candidates, segment, FACT_JOB_PATH, set, err);
}

struct span_search {
	struct candidates *candidates;
	const struct host_intervals *times;
	nodes_test *test;
	void *context;
};

/* Where a list is missing or cut short, another claim may know it. */
static bool is_whole_list(struct slice nodes)
{
	return !slice_ends(nodes, S("+")) && node_list_count(nodes);
}

static int weigh_span(const struct span_search *s, const struct job_span *span, struct error *err)
{
	struct interval during = { span->start,
				   span->end == TIME_NONE ? INT64_MAX / 2 : span->end };

	if (!host_intervals_meet(s->times, 0, during))
		return 0;

	int likely = is_whole_list(span->nodes) ? s->test(span->nodes, during, s->context, err) : 1;

	return likely <= 0 ? likely : add_key(s->candidates, job_key_slice(&span->job), err);
}

static int search_range(const struct span_search *s, int span_class, struct interval starts,
			struct error *err)
{
	const struct snapshot *snapshot = s->candidates->snapshot;
	AUTO_BUF first = { 0 };
	AUTO_BUF last = { 0 };
	struct fact fact;
	int found;

	TRY(cancel_check(err));
	span_key(&first, span_class, starts.first);
	span_key(&last, span_class, starts.last);

	AUTO(facts_close_p)
	struct facts *facts =
		facts_open(snapshot, FACT_JOB_SPAN, buf_slice(&first), buf_slice(&last));

	while ((found = facts_next(facts, &fact, err)) > 0) {
		struct job_span span;

		if (!span_decode(fact.key, fact.value, &span))
			return segment_damaged(snapshot->store, fact.segment, err);
		TRY(weigh_span(s, &span, err));
	}
	return found;
}

static int search_class(const struct span_search *s, int span_class, struct error *err)
{
	const struct host_interval *at = s->times->at;
	int64_t reach = (span_longest(span_class) + 1) * MICROS;
	int64_t gap =
		reach + (vec_last(s->times)->interval.first - at->interval.first) / MOST_RANGES;

	for (size_t i = 0; i < s->times->len;) {
		struct interval starts = { at[i].interval.first - reach, at[i].interval.last };

		for (i++; i < s->times->len && at[i].interval.first - starts.last <= gap; i++)
			starts.last = at[i].interval.last;
		TRY(search_range(s, span_class, starts, err));
	}
	return 0;
}

int candidates_from_spans(struct candidates *candidates, const struct host_intervals *times,
			  nodes_test *test, void *context, struct error *err)
{
	struct span_search search = { candidates, times, test, context };
	MTIME_SKIM;

	for (int span_class = 0; span_class < SPAN_CLASSES && times->len; span_class++)
		TRY(search_class(&search, span_class, err));
	return 0;
}

int candidates_follow(struct candidates *candidates, job_visitor *visit, void *context,
		      struct error *err)
{
	struct job_key key;
	struct slice bytes;
	struct slice nothing;
	int found = 0;

	for (bool any = false;
	     candidates->keys && (found = sorter_next(candidates->keys, &bytes, &nothing, err)) > 0;
	     any = true) {
		if (any && slice_eq(bytes, job_key_slice(&key)))
			continue;
		memcpy(key.bytes, bytes.ptr, JOB_KEY_BYTES);
		TRY(cancel_check(err));
		TRY(jobs_skim_at(candidates->snapshot, &key, visit, context, err));
	}
	return found;
}

int job_match_visit(const struct job_match *match, match_visitor *visit, void *context,
		    struct error *err)
{
	mtime_note_batch(match->job->batch_time);
	return visit(match, context, err);
}

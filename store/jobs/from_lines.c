#include "jobs/from_lines.h"

#include "base/cancel.h"
#include "base/mtime_inputs.h"
#include "base/sorter.h"
#include "db/segment/chunk.h"
#include "facts/job/output_path.h"
#include "jobs/load.h"
#include "jobs/path_leads.h"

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

int fact_each_job(const struct snapshot *snapshot, enum fact_table table, const struct fact *fact,
		  key_visitor *visit, void *context, struct error *err)
{
	struct job_key key;

	if (table == FACT_JOB_PATH)
		return path_leads_follow(snapshot, fact->key, visit, context, err);
	if (fact->key.len < JOB_KEY_BYTES)
		return segment_damaged(snapshot->store, fact->segment, err);
	memcpy(key.bytes, fact->key.ptr, JOB_KEY_BYTES);
	return visit(&key, context, err);
}

static int add_key(const struct job_key *key, void *keys, struct error *err)
{
	return sorter_add(keys, job_key_slice(key), S(""), err);
}

static int add_keys(const struct scan *scan, enum fact_table table, const struct lineset *set,
		    struct sorter *keys, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_of_segment(scan->snapshot, table, scan->segment);
	uint32_t first = lineset_next(set, 0);
	AUTO_BUF added = { 0 };
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		if (table == FACT_JOB_PATH && fact.key.len && *fact.key.ptr > PATH_OF_FILE)
			return 0; /* a record has its claim in the other table too */
		if (fact.line < first || slice_eq(fact.key, buf_slice(&added)) ||
		    !claim_touches(&fact, set))
			continue;
		buf_set(&added, fact.key);
		TRY(fact_each_job(scan->snapshot, table, &fact, add_key, keys, err));
	}
	return found;
}

struct named_visit {
	struct selection_probe probe;
	job_visitor *visit;
	void *context;
};

static void named_visit_release(struct named_visit *v)
{
	selection_probe_release(&v->probe);
}

/* A key also leads to the other jobs that have had the id. */
static int visit_if_named(const struct job *job, void *context, struct error *err)
{
	struct named_visit *v = context;
	int lines = 0;

	vec_each(held, &job->claims)
		if (!lines)
			lines = selection_probe_count(
				&v->probe, (struct line_range){ held->line, held->claim.lines },
				err);
	return lines > 0 ? v->visit(job, v->context, err) : lines;
}

int jobs_in_lines(const struct selection *selection, job_visitor *visit, void *context,
		  struct error *err)
{
	AUTO(named_visit_release) struct named_visit v = { { selection }, visit, context };
	AUTO(sorter_free_p) struct sorter *keys = sorter_new(SORTER_MEMORY / 2);
	AUTO_SCAN scan = { selection->snapshot };
	struct lineset set;
	struct job_key key;
	struct slice next;
	int found;
	MTIME_SKIM;

	for (size_t span = 0; span < selection->spans.len; span++) {
		if (!segment_may_name_jobs(selection->spans.at[span].segment))
			continue;
		TRY(selection_span(selection, span, &scan, &set, err));
		TRY(add_keys(&scan, FACT_JOB, &set, keys, err));
		TRY(add_keys(&scan, FACT_JOB_PATH, &set, keys, err));
	}
	for (bool any = false; (found = sorter_next(keys, &next, &(struct slice){ 0 }, err)) > 0;
	     any = true) {
		if (any && slice_eq(next, job_key_slice(&key)))
			continue;
		memcpy(key.bytes, next.ptr, JOB_KEY_BYTES);
		TRY(cancel_check(err));
		TRY(jobs_at(selection->snapshot, &key, visit_if_named, &v, err));
	}
	return found;
}

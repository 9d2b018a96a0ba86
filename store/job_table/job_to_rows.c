#include "job_table/job_to_rows.h"

#include "jobs/group.h"
#include "jobs/owner.h"
#include "jobs/why/evidence.h"
#include "metrics/derived.h"
#include "metrics/job_run.h"

void row_maker_release(struct row_maker *maker)
{
	cause_finder_release(&maker->causes);
	vec_release(&maker->lines);
}

static void find_lines(const struct job *job, struct line_ranges *lines)
{
	size_t kept = 0;

	lines->len = 0;
	job_add_ranges(job, CLAIM_KINDS, lines);
	vec_sort(lines, line_range_compare);
	vec_each(range, lines) {
		struct line_range *last = kept ? &lines->at[kept - 1] : NULL;
		uint64_t end = range->first + range->count;

		if (last && range->first <= last->first + last->count &&
		    end - last->first <= SEGMENT_LINES)
			last->count = MAX(last->count, (uint32_t)(end - last->first));
		else if (range->count)
			lines->at[kept++] = *range;
	}
	lines->len = kept;
}

/*
 * The last time that anything told of the attempt. A file's mtime is often that of a copy, so it
 * counts only if nothing else does.
 */
static int64_t last_heard(const struct job *job, uint32_t attempt, const struct job_facts *facts)
{
	int64_t heard = job_facts_began(facts);
	int64_t file_time = TIME_NONE;

	if (heard != JOB_UNKNOWN && facts->numbers[JOB_ELAPSED] > 0)
		heard += MIN(facts->numbers[JOB_ELAPSED], (int64_t)UINT32_MAX) * MICROS;
	vec_each(held, &job->claims) {
		if (held->attempt != attempt || held->weight == WEIGHT_HEARSAY)
			continue;
		if (claim_is_file(&held->claim) || held->claim.time_is_mtime)
			file_time = MAX(file_time, held->claim.time);
		else if (!state_is_finished(facts->state) || heard == JOB_UNKNOWN)
			heard = MAX(heard, held->claim.time);
	}
	return heard != JOB_UNKNOWN ? heard : file_time;
}

static void copy_facts(const struct job_facts *facts, struct job_row *row)
{
	static const struct {
		enum job_column column;
		int field;
	} copied[] = {
		{ TABLE_NAME, JOB_NAME },         { TABLE_USER, JOB_USER },
		{ TABLE_ACCOUNT, JOB_ACCOUNT },   { TABLE_PARTITION, JOB_PARTITION },
		{ TABLE_QOS, JOB_QOS },           { TABLE_NODES, JOB_NODES },
		{ TABLE_SUBMIT, JOB_SUBMIT },     { TABLE_START, JOB_START },
		{ TABLE_END, JOB_END },           { TABLE_ELAPSED, JOB_ELAPSED },
		{ TABLE_LIMIT, JOB_TIME_LIMIT },  { TABLE_NODE_COUNT, JOB_NODE_COUNT },
		{ TABLE_CPUS, JOB_CPUS },         { TABLE_GPUS, JOB_GPUS },
		{ TABLE_CPU_TIME, JOB_CPU_TIME }, { TABLE_ENERGY, JOB_ENERGY },
	};
	const int64_t *n = facts->numbers;

	for (size_t i = 0; i < COUNT_OF(copied); i++) {
		if (copied[i].column < TABLE_TEXTS)
			row->texts[copied[i].column] = facts->texts[copied[i].field];
		else
			row->numbers[copied[i].column] = n[copied[i].field];
	}
	row->texts[TABLE_REASON] = facts->state == STATE_PENDING ? facts->texts[JOB_REASON] : S("");
	row->numbers[TABLE_STATE] = facts->state;
	row->numbers[TABLE_MEM_EFF] = share_of(memory_efficiency(facts), 1);
	row->numbers[TABLE_GPU_UTIL] = share_of((double)n[JOB_GPU_UTIL], (double)n[JOB_GPUS] * 100);
}

static int add_cause(struct row_maker *maker, const struct job *job, uint32_t attempt,
		     struct job_cause cause, struct job_row *row, struct error *err)
{
	if (maker->depth == WITH_CAUSES && attempt + 1 < job->attempts.len)
		TRY(attempt_cause(&maker->causes, job, attempt, &cause, err));
	row->numbers[TABLE_CAUSE] = cause.cause;
	row->texts[TABLE_CAUSE_HOST] = cause.host;
	return 0;
}

/* What its counters measured goes before what the scheduler did, except for energy. */
static int add_figures(const struct snapshot *snapshot, const struct job *attempt,
		       struct job_row *row, struct error *err)
{
	AUTO_RUN run = { 0 };
	int found = job_run(snapshot, attempt, &run, err);

	if (found < 0)
		return found == -ENOENT ? 0 : found;

	AUTO(derivation_free_p) struct derivation *d = derivation_new(DERIVED_WHOLE);
	struct figure figure;

	TRY(derivation_add_run(d, snapshot, &run, err));
	while ((found = derivation_next(d, &figure, err)) > 0) {
		if (!strcmp(figure.metric, "gpu_utilization") && row->numbers[TABLE_GPUS])
			row->numbers[TABLE_GPU_UTIL] = share_of(figure.value, 1);
		else if (!strcmp(figure.metric, "energy_j") && row->numbers[TABLE_ENERGY] <= 0)
			row->numbers[TABLE_ENERGY] = share_of(figure.total, WHOLE_SHARE);
	}
	return found;
}

static int add_counters(const struct row_maker *maker, const struct job *job, uint32_t attempt,
			struct job_row *row, struct error *err)
{
	if (!maker->has_samples &&
	    (maker->depth != WITH_CAUSES || !job_has_claim(job, CLAIM_COUNTERS)))
		return 0;

	AUTO_DROP struct job *alone = job->attempts.len > 1 ? job_attempt(job, attempt + 1) : NULL;

	return add_figures(maker->causes.snapshot, alone ? alone : job, row, err);
}

struct row_maker row_maker_for(const struct snapshot *snapshot, enum table_depth depth)
{
	struct row_maker maker = { { snapshot }, depth };

	vec_each(segment, &snapshot->segments)
		maker.has_samples |= depth == WITH_CAUSES && segment_has_samples(*segment);
	return maker;
}

int job_to_rows(struct row_maker *maker, const struct job *job, struct job_cause cause,
		struct page_draft *draft, struct error *err)
{
	uint32_t last = job->attempts.len ? (uint32_t)job->attempts.len - 1 : 0;
	struct slice suffix = slice_of(job->name);
	struct job_row row = { .texts[TABLE_CLUSTER] = job->cluster };

	slice_take_u64(&suffix, &(uint64_t){ 0 });
	row.texts[TABLE_SUFFIX] = suffix;
	row.numbers[TABLE_NUMBER] = (int64_t)job->id.number;
	row.numbers[TABLE_BATCH] = job->batch_time;

	int64_t flags = (job->attempts.len ? ROW_IS_ATTEMPT : 0) |
			(job_is_parent(job) ? ROW_IS_PARENT : 0) |
			(store_is_shared(maker->causes.snapshot->store) && job_is_its_users(job)
				 ? ROW_IS_USERS_OWN
				 : 0);

	for (uint32_t attempt = 0; attempt <= last; attempt++) {
		const struct job_facts *facts =
			attempt < last ? &job->attempts.at[attempt] : &job->facts;

		copy_facts(facts, &row);
		/* sacct -X prints 0, as it adds up the steps that it was told to leave out. */
		if (!facts->numbers[JOB_CPU_TIME] && !job->steps.len)
			row.numbers[TABLE_CPU_TIME] = JOB_UNKNOWN;
		row.numbers[TABLE_EARLIER] = attempt;
		row.numbers[TABLE_FLAGS] = flags | (attempt_ran(facts) ? ROW_RAN : 0);
		row.numbers[TABLE_HEARD] = facts->numbers[JOB_END] == JOB_UNKNOWN
						   ? last_heard(job, attempt, facts)
						   : JOB_UNKNOWN;
		TRY(add_cause(maker, job, attempt, cause, &row, err));
		TRY(add_counters(maker, job, attempt, &row, err));
		if (attempt == last) {
			find_lines(job, &maker->lines);
			row.numbers[TABLE_FLAGS] |= ROW_IS_LAST;
			row.lines = maker->lines.at;
			row.line_ranges = maker->lines.len;
		}
		page_draft_add(draft, &row);
	}
	return 0;
}

#include "jobs/group.h"

#include "jobs/load.h"
#include "jobs/owner.h"

void group_free(struct job_group *group)
{
	if (!group)
		return;
	vec_release(&group->parts);
	vec_release(&group->lines);
	free(group);
}

void group_draft_open(struct group_draft *draft, const struct snapshot *snapshot, uint64_t number)
{
	AUTO_DROP struct claim_memory *memory = claim_memory_new();
	struct job *job = job_new(memory);
	AUTO_BUF name = { 0 };

	job->id = (struct job_id){ job->raw_id = number };
	job->key = job_key_of(&job->id);
	job_id_print(&name, &job->id);
	job->name = xstrdup(buf_string(&name));
	job->group = NEW(struct job_group);
	job->group->earliest = INT64_MAX;
	*draft = (struct group_draft){ snapshot, job, &memory->arena };
}

void group_draft_release(struct group_draft *draft)
{
	shared_drop(draft->job);
	hostset_release(&draft->nodes);
}

static void add_lines(struct group_draft *draft, const struct job_claim *held, enum claim_kind kind)
{
	struct job_group *group = draft->job->group;
	struct claimed_lines *last = group->lines.len ? vec_last(&group->lines) : NULL;

	if (last && last->kind == kind && last->first + last->count == held->line &&
	    snapshot_find(draft->snapshot, last->first) ==
		    snapshot_find(draft->snapshot, held->line))
		last->count += held->claim.lines;
	else
		vec_push(&group->lines,
			 (struct claimed_lines){ held->line, held->claim.lines, kind });
}

void group_add_mentions(struct group_draft *draft, const struct job *other)
{
	vec_each(held, &other->claims)
		if (!store_is_shared(draft->snapshot->store) || claim_is_open_to(held, NO_OWNER))
			add_lines(draft, held, CLAIM_MENTION);
}

/* Unfinished while any part is, and then the worst outcome. */
static int weight(enum job_state state)
{
	if (!state || state == STATE_COMPLETED)
		return state == STATE_COMPLETED;
	return (int)state + (state_is_finished(state) ? 0 : STATE_COUNT);
}

static void inherit(struct job_facts *sum, const struct job_facts *part, struct arena *arena)
{
	const struct job_facts before = *sum;

	facts_inherit(sum, part);
	for (size_t i = 0; i < JOB_TEXTS; i++)
		if (!before.texts[i].len)
			sum->texts[i] = arena_copy(arena, sum->texts[i]);
}

static void add_facts(struct job_facts *sum, const struct job_facts *part)
{
	const int64_t *p = part->numbers;
	int64_t *n = sum->numbers;

	if (weight(part->state) > weight(sum->state)) {
		sum->state = part->state;
		n[JOB_EXIT_CODE] = p[JOB_EXIT_CODE];
		n[JOB_SIGNAL] = p[JOB_SIGNAL];
	}
	time_span_add(&n[JOB_START], &(int64_t){ 0 }, p[JOB_START]);
	n[JOB_END] = MAX(n[JOB_END], p[JOB_END]);
	n[JOB_MAX_RSS] = MAX(n[JOB_MAX_RSS], p[JOB_MAX_RSS]);
	add_known(&n[JOB_CPUS], p[JOB_CPUS]);
	add_known(&n[JOB_GPUS], p[JOB_GPUS]);
	add_known(&n[JOB_ENERGY], p[JOB_ENERGY]);
	add_known(&n[JOB_CPU_TIME], p[JOB_CPU_TIME]);
}

/* A range that never started stands for each of its tasks. */
static uint64_t tasks_in(const struct job *part)
{
	uint64_t count = part->id.kind == PART_RANGE ? range_task_count(part->id.range) : 0;

	return MAX(count, !job_is_parent(part));
}

void group_add_part(struct group_draft *draft, const struct job *part, bool is_alias)
{
	struct job *job = draft->job;
	struct job_group *group = job->group;

	group->heterogeneous |= part->id.kind == PART_COMPONENT;
	vec_push(&group->parts, (struct group_part){ part->key, part->incarnation, part->raw_id });
	group->has_alias |= is_alias;
	if (!is_alias) {
		group->tasks[part->facts.state] += tasks_in(part);
		group->core_seconds += core_seconds(&part->facts);
		add_facts(&job->facts, &part->facts);
	}
	vec_each(held, &part->claims)
		add_lines(draft, held,
			  claim_is_file(&held->claim) ? held->claim.kind : CLAIM_MENTION);
	inherit(&job->facts, &part->facts, draft->arena);
	hostset_add_list(&draft->nodes, part->facts.texts[JOB_NODES]);
	time_span_add(&job->first_time, &(int64_t){ 0 }, part->first_time);
	job->batch_time = MAX(job->batch_time, part->batch_time);
	if (!job->cluster.len)
		job->cluster = arena_copy(draft->arena, part->cluster);
	group->earliest = MIN(group->earliest, job_earliest(part));
}

struct job *group_finish(struct group_draft *draft)
{
	struct job *job = TAKE(draft->job);
	AUTO_BUF nodes = { 0 };

	hostset_print(&nodes, &draft->nodes);
	job->facts.texts[JOB_NODES] = arena_copy(draft->arena, buf_slice(&nodes));
	if (job->facts.state && !state_is_finished(job->facts.state))
		job->facts.numbers[JOB_END] = JOB_UNKNOWN;
	facts_fill_gaps(&job->facts);
	vec_trim(&job->group->parts);
	vec_trim(&job->group->lines);
	return job;
}

static int compare_place(const struct job_key *key, uint32_t incarnation, const struct job *job)
{
	int order = memcmp(key, &job->key, JOB_KEY_BYTES);

	return order ? order : COMPARE(incarnation, job->incarnation);
}

bool job_has_part(const struct job *job, const struct job *part)
{
	if (!job->group)
		return !compare_place(&job->key, job->incarnation, part);

	const struct group_part *parts = job->group->parts.at;
	size_t count = job->group->parts.len;
	size_t at = partition_point(i, count,
				    compare_place(&parts[i].key, parts[i].incarnation, part) < 0);

	return at < count && !compare_place(&parts[at].key, parts[at].incarnation, part);
}

int job_each_part(const struct snapshot *snapshot, const struct job *job, job_visitor *visit,
		  void *context, struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk walk = { 0 };
	AUTO(jobs_release) struct jobs jobs = { 0 };
	int found;

	if (!job->group)
		return visit(job, context, err);
	claim_walk_open(&walk, snapshot, slice_head(job_key_slice(&job->key), JOB_NUMBER_BYTES));
	while ((found = claim_walk_next_jobs(&walk, &jobs, NULL, err)) > 0) {
		vec_each(part, &jobs) {
			int status = job_has_part(job, *part) ? visit(*part, context, err) : 0;

			if (status)
				return status;
		}
	}
	return found;
}

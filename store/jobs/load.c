/*
 * Reads claims from the store and makes jobs of them, following raw ids to the parts that have
 * them.
 */
#include "jobs/load.h"
#include "base/mtime_inputs.h"
#include "db/catalog/source.h"
#include "db/segment/chunk.h"
#include "db/segment/line_stamps.h"
#include "jobs/hearsay.h"
#include "jobs/own_files.h"
#include "jobs/sluid_lines.h"
#include "jobs/withhold.h"

static void open_between(struct claim_walk *walk, const struct snapshot *snapshot,
			 struct slice first, struct slice last)
{
	*walk = (struct claim_walk){ snapshot, facts_open(snapshot, FACT_JOB, first, last),
				     .authors = { snapshot } };
}

void claim_walk_open(struct claim_walk *walk, const struct snapshot *snapshot, struct slice prefix)
{
	open_between(walk, snapshot, prefix, prefix);
}

static void release_own(struct claim_walk *walk)
{
	if (walk->facts)
		facts_close(walk->facts);
	shared_drop(walk->memory);
	vec_release(&walk->claims);
	vec_release(&walk->guesses);
	author_finder_release(&walk->authors);
}

void claim_walk_release(struct claim_walk *walk)
{
	if (walk->raw)
		release_own(walk->raw);
	free(walk->raw);
	release_own(walk);
}

struct record_start {
	struct claim_walk *walk;
	struct job_claim mention;
	uint32_t file;
	uint64_t first, end; /* line numbers in the source */
};

static int add_start(struct scan *scan, const struct extent *extent, void *context,
		     UNUSED struct error *err)
{
	struct record_start *start = context;
	struct job_claim *mention = &start->mention;
	uint64_t first = MAX(start->first, extent->number);
	uint64_t end = MIN(start->end, extent->number + extent->count);

	while (first < end && snapshot_is_dead(scan->snapshot, scan->segment->id,
					       extent->start + (uint32_t)(first - extent->number)))
		first++;
	if (extent->file != start->file || first >= end)
		return 0;
	mention->line = scan->segment->id + extent->start + (first - extent->number);
	mention->claim.lines = (uint32_t)(end - first);
	vec_push(&start->walk->claims, *mention);
	return 0;
}

/* The lines of a record that was only half written at an earlier ingest name its job too. */
static int add_earlier_lines(struct claim_walk *walk, const struct job_claim *held,
			     struct error *err)
{
	struct record_start start = { walk, *held };
	uint32_t line = (uint32_t)(held->line - walk->next.segment->id);
	AUTO_SCAN scan = { walk->snapshot };
	AUTO_SOURCE source = { 0 };
	const struct extent *extent;

	scan_segment(&scan, walk->next.segment);
	TRY(scan_extent_of(&scan, line, &extent, err));
	TRY(source_get(walk->snapshot, extent->source, &source, err));
	start.mention.claim.kind = CLAIM_MENTION;
	start.mention.claim.facts = &no_job_facts;
	start.file = extent->file;
	start.end = extent->number + line - extent->start;
	start.first = start.end - MIN(held->claim.earlier_lines, start.end);
	return source_extents(&scan, &source, add_start, &start, err);
}

int claim_walk_decode(struct claim_walk *walk, const struct fact *fact, struct job_claim *out,
		      struct error *err)
{
	*out = (struct job_claim){ .bytes = arena_copy(&walk->memory->arena, fact->value) };
	if (!claim_decode(fact->key, out->bytes, &walk->memory->arena, &out->claim))
		return segment_damaged(walk->snapshot->store, fact->segment, err);
	TRY(line_batch_time(walk->snapshot->store, fact->segment, fact->line, &out->batch_time,
			    err));
	out->claim.lines = MIN(MAX(out->claim.lines, 1), fact->line + 1);
	out->line = fact->segment->id + fact->line + 1 - out->claim.lines;
	if (!claim_is_file(&out->claim) || store_is_shared(walk->snapshot->store))
		TRY(author_of(&walk->authors, out->line, &out->author, err));
	return 0;
}

static int add_claim(struct claim_walk *walk, struct error *err)
{
	struct job_claim held;

	TRY(claim_walk_decode(walk, &walk->next, &held, err));
	vec_push(held.claim.rank == RANK_GUESS ? &walk->guesses : &walk->claims, held);
	return held.claim.earlier_lines ? add_earlier_lines(walk, &held, err) : 0;
}

int claim_walk_read(struct claim_walk *walk, struct error *err)
{
	MTIME_SKIM; /* It reads one claim ahead. Whoever hands out a job notes its batch_time. */
	int found = walk->pending ? 1 : facts_next(walk->facts, &walk->next, err);

	if (found <= 0)
		return found;
	if (walk->next.key.len != JOB_KEY_BYTES)
		return segment_damaged(walk->snapshot->store, walk->next.segment, err);
	memcpy(walk->key.bytes, walk->next.key.ptr, JOB_KEY_BYTES);
	shared_drop(walk->memory);
	walk->memory = claim_memory_new();
	walk->claims.len = walk->guesses.len = 0;
	do {
		TRY(add_claim(walk, err));
		found = facts_next(walk->facts, &walk->next, err);
	} while (found > 0 && slice_eq(walk->next.key, job_key_slice(&walk->key)));
	walk->pending = found > 0;
	return found < 0 ? found : 1;
}

int claim_walk_next(struct claim_walk *walk, struct error *err)
{
	int found = claim_walk_read(walk, err);

	TRY(found > 0 ? weigh_claims(walk, err) : 0);
	return found;
}

static bool same_key(const struct job_key *a, const struct job_key *b)
{
	return slice_eq(job_key_slice(a), job_key_slice(b));
}

/* Whether it is a request to kill some tasks of an array, but not this one. */
static bool spares(const struct claim *claim, const struct job_key *key)
{
	struct slice tasks = claim->facts->texts[JOB_STEP];
	uint32_t task = job_key_id(job_key_slice(key)).part;

	if (claim->kind != CLAIM_KILL_ASKED || !tasks.len)
		return false;
	for (struct task_span span; task_span_take(&tasks, &span);)
		if (task >= span.first && task <= span.last && !((task - span.first) % span.step))
			return false;
	return true;
}

static void adopt_claim(struct claim_walk *part, struct job_claim held)
{
	if (spares(&held.claim, &part->key)) {
		held.claim.kind = CLAIM_MENTION;
		held.claim.facts = &no_job_facts;
	}
	vec_push(&part->claims, held);
}

/*
 * 1 if part->raw has come to the raw id's key. The raw ids of an array's tasks mostly rise in small
 * steps, and walking on costs far less than a seek.
 */
static int reach_raw_id(struct claim_walk *part, uint64_t raw_id, struct error *err)
{
	enum { MOST_STEPS = 8, READ_AHEAD = 256 };
	struct job_key key = job_key_of(&(struct job_id){ raw_id });
	bool is_next = part->raw && raw_id > part->raw_id && raw_id - part->raw_id <= MOST_STEPS;
	struct job_key last =
		job_key_of(&(struct job_id){ is_next ? MAX(raw_id, raw_id + READ_AHEAD) : raw_id });

	part->raw_id = raw_id;
	for (int i = 0; is_next && i < MOST_STEPS && part->raw->pending; i++) {
		TRY(claim_walk_next(part->raw, err));
		if (same_key(&part->raw->key, &key))
			return 1;
	}
	if (!part->raw)
		part->raw = NEW(struct claim_walk);
	release_own(part->raw);
	open_between(part->raw, part->snapshot, job_key_slice(&key), job_key_slice(&last));

	int found = claim_walk_next(part->raw, err);

	return found <= 0 ? found : same_key(&part->raw->key, &key);
}

/* Adds to a part's claims those that give only its raw id. */
static int adopt(struct claim_walk *part, uint64_t raw_id, struct error *err)
{
	AUTO(jobs_release) struct jobs jobs = { 0 };
	int found = reach_raw_id(part, raw_id, err);

	if (found <= 0)
		return found;
	claims_to_jobs(&part->raw->claims, part->raw->memory, &jobs);
	vec_push(&part->memory->borrowed, shared_hold(part->raw->memory));
	vec_each(job, &jobs)
		vec_each(held, &(*job)->claims)
			if (held->claim.id.kind == PART_NONE && same_key(&(*job)->key, &part->key))
				adopt_claim(part, *held);
	vec_each(guess, &part->raw->guesses)
		vec_push(&part->guesses, *guess);
	return 0;
}

static int adopt_all(struct claim_walk *part, struct error *err)
{
	AUTO_FREE VEC(uint64_t) raw_ids = { 0 };

	vec_each(held, &part->claims) {
		bool seen = !held->claim.raw_id;

		vec_each(raw_id, &raw_ids)
			seen |= *raw_id == held->claim.raw_id;
		if (!seen)
			vec_push(&raw_ids, held->claim.raw_id);
	}
	vec_each(raw_id, &raw_ids)
		TRY(adopt(part, *raw_id, err));
	return 0;
}

static bool is_left_running(const struct job *job)
{
	return (job->id.kind == PART_TASK || job->id.kind == PART_COMPONENT) &&
	       job->raw_id != job->id.number && job->facts.state &&
	       !state_is_finished(job->facts.state) && is_known(job->facts.numbers[JOB_START]);
}

/* Adds the requests to kill the whole that came while a part ran. Their lines stay the whole's. */
static int hear_kills(struct claim_walk *part, const struct job *job, struct error *err)
{
	struct job_key key = job_key_of(&(struct job_id){ job->id.number });
	AUTO(claim_walk_release) struct claim_walk whole = { 0 };
	int64_t start = job->facts.numbers[JOB_START];
	int64_t until = INT64_MAX;

	claim_walk_open(&whole, part->snapshot, job_key_slice(&key));

	int found = claim_walk_next(&whole, err);

	if (found <= 0)
		return found;
	vec_push(&part->memory->borrowed, shared_hold(whole.memory));
	/* From the next submission on, the number is another job's. */
	vec_each(held, &whole.claims)
		if (held->claim.kind == CLAIM_SUBMITTED && held->claim.time > start + NEAR_MICROS &&
		    may_be_equal(held->claim.cluster, job->cluster))
			until = MIN(until, held->claim.time);
	vec_each(held, &whole.claims) {
		const struct claim *claim = &held->claim;

		if ((claim->kind != CLAIM_KILL_ASKED && claim->kind != CLAIM_KILL_REFUSED) ||
		    claim->id.kind != PART_NONE || claim->time < start || claim->time >= until ||
		    !may_be_equal(claim->cluster, job->cluster) || spares(claim, &part->key) ||
		    (!held->author.is_site && job_is_known_to_site(job)))
			continue;
		vec_push(&part->claims, *held);
		vec_last(&part->claims)->claim.lines = 0;
	}
	return 0;
}

/* When an array is cancelled, the controller logs nothing about its running tasks. */
static int assemble_jobs(struct claim_walk *walk, struct jobs *out, struct error *err)
{
	size_t own = walk->claims.len;

	claims_to_jobs(&walk->claims, walk->memory, out);
	vec_each(job, out)
		if (is_left_running(*job) && same_key(&(*job)->key, &walk->key))
			TRY(hear_kills(walk, *job, err));
	if (walk->claims.len > own) {
		jobs_release(out);
		claims_to_jobs(&walk->claims, walk->memory, out);
	}
	return 0;
}

static bool is_waiting_range(const struct job *job)
{
	return job->id.kind == PART_RANGE && job->id.range.len &&
	       !state_is_finished(job->facts.state);
}

static int sort_out_jobs(struct claim_walk *walk, struct jobs *own, struct jobs *elsewhere,
			 struct error *err)
{
	AUTO(jobs_release) struct jobs all = { 0 };

	if (job_key_id(job_key_slice(&walk->key)).kind != PART_NONE)
		TRY(adopt_all(walk, err));
	TRY(sluid_lines_adopt(walk, err));
	TRY(assemble_jobs(walk, &all, err));
	TRY(own_files_find(walk, &all, err));
	TRY(withhold_lines(walk, &all, err));
	vec_each(job, &all) {
		if (job_is_hearsay(*job))
			continue;

		int outdated = is_waiting_range(*job) && same_key(&(*job)->key, &walk->key)
				       ? range_is_outdated(walk->snapshot, *job, err)
				       : 0;

		TRY(outdated);
		if (!outdated && same_key(&(*job)->key, &walk->key))
			vec_push(own, TAKE(*job));
		else if (elsewhere)
			vec_push(elsewhere, TAKE(*job));
	}
	display_names_assign(own);
	return 0;
}

int claim_walk_next_jobs(struct claim_walk *walk, struct jobs *own, struct jobs *elsewhere,
			 struct error *err)
{
	int found = claim_walk_next(walk, err);

	jobs_release(own);
	if (elsewhere)
		jobs_release(elsewhere);
	TRY(found > 0 ? sort_out_jobs(walk, own, elsewhere, err) : 0);
	return found;
}

int jobs_load(const struct snapshot *snapshot, const struct job_key *key, struct jobs *own,
	      struct jobs *elsewhere, struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk walk = { 0 };

	claim_walk_open(&walk, snapshot, job_key_slice(key));
	TRY(claim_walk_next_jobs(&walk, own, elsewhere, err));
	return 0;
}

int jobs_load_with_raw(const struct snapshot *snapshot, const struct job_key *key, struct jobs *out,
		       struct error *err)
{
	AUTO(jobs_release) struct jobs elsewhere = { 0 };
	struct job_id id = job_key_id(job_key_slice(key));

	TRY(jobs_load(snapshot, key, out, &elsewhere, err));
	for (size_t i = 0; i < elsewhere.len && id.kind == PART_NONE; i++) {
		AUTO(jobs_release) struct jobs parts = { 0 };
		bool done = false;

		for (size_t j = 0; j < i; j++)
			done |= same_key(&elsewhere.at[j]->key, &elsewhere.at[i]->key);
		if (!done)
			TRY(jobs_load(snapshot, &elsewhere.at[i]->key, &parts, NULL, err));
		vec_each(part, &parts)
			if ((*part)->raw_id == id.number)
				vec_push(out, TAKE(*part));
	}
	return 0;
}

struct noting_visit {
	job_visitor *visit;
	void *context;
};

static int note_and_visit(const struct job *job, void *context, struct error *err)
{
	const struct noting_visit *v = context;

	mtime_note_batch(job->batch_time);
	return v->visit(job, v->context, err);
}

int jobs_at(const struct snapshot *snapshot, const struct job_key *key, job_visitor *visit,
	    void *context, struct error *err)
{
	AUTO(jobs_release) struct jobs jobs = { 0 };

	TRY(jobs_load_with_raw(snapshot, key, &jobs, err));
	vec_each(job, &jobs)
		TRY(note_and_visit(*job, &(struct noting_visit){ visit, context }, err));
	return 0;
}

int jobs_between(const struct snapshot *snapshot, struct job_numbers numbers, job_visitor *visit,
		 void *context, struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk walk = { 0 };
	AUTO(jobs_release) struct jobs jobs = { 0 };
	struct job_key first = job_key_of(&(struct job_id){ numbers.first });
	struct job_key last = job_key_of(&(struct job_id){ numbers.last });
	int found;

	open_between(&walk, snapshot, job_key_slice(&first),
		     slice_head(job_key_slice(&last), JOB_NUMBER_BYTES));
	while ((found = claim_walk_next_jobs(&walk, &jobs, NULL, err)) > 0) {
		vec_each(job, &jobs)
			TRY(visit(*job, context, err));
	}
	return found;
}

int jobs_each(const struct snapshot *snapshot, job_visitor *visit, void *context, struct error *err)
{
	return jobs_between(snapshot, (struct job_numbers){ 0, UINT64_MAX }, note_and_visit,
			    &(struct noting_visit){ visit, context }, err);
}

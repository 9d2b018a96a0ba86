#include "metrics/job_samples.h"

#include "base/hostlist.h"
#include "base/mtime_inputs.h"
#include "db/segment/line_stamps.h"
#include "facts/facts.h"
#include "jobs/group.h"
#include "jobs/lines.h"
#include "jobs/nodes.h"
#include "jobs/owner.h"

/* A sample so far from all that is known of a job is from another job that had the id. */
#define OTHER_JOB_GAP ((int64_t)30 * 86400 * MICROS)
/* Up to so many pairs of node and hour are sought one by one. */
enum { MOST_SEEKS = 32 };

/* One of the jobs that an id stands for. */
struct bearer {
	int64_t first, last; /* or TIME_NONE */
	bool wanted;
};

struct known_id {
	struct job_key key;
	VEC(struct bearer) bearers;
};

/* Where and when an attempt ran. */
struct stay {
	int64_t from, to;
	struct interner nodes, short_names;
};

/* When the job was on each of some hosts. */
struct presence {
	struct interner names;
	struct host_intervals times;
};

struct job_samples {
	struct run_share share;
	const struct job *job;
	VEC(struct known_id) ids;           /* those that samples give, in order of key */
	struct presence nodes, short_names; /* of the stays in which samples were taken */
	struct line_ranges files; /* in order, each reaching at least as far as those before it */
	const struct snapshot *snapshot; /* only while it is made */
	struct job_gate gate;            /* likewise */
	int64_t batch_time;              /* the latest that brought one of its ranges */
	struct source source;            /* of the last range that was found */
	struct run_versions *versions;   /* of that source, if it has several files */
	bool any;
};

static void stay_release(struct stay *stay)
{
	intern_release(&stay->nodes);
	intern_release(&stay->short_names);
}

static void presence_release(struct presence *p)
{
	intern_release(&p->names);
	vec_release(&p->times);
}

static void presence_add(struct presence *p, const struct interner *hosts, const struct stay *stay)
{
	for (uint32_t i = 0; i < intern_count(hosts); i++)
		vec_push(&p->times,
			 (struct host_interval){ intern(&p->names, intern_text(hosts, i)),
						 { stay->from, stay->to } });
}

static bool presence_has(const struct presence *p, struct slice name, int64_t time)
{
	uint32_t host = intern_find(&p->names, name);

	return host != INTERN_NONE &&
	       host_intervals_meet(&p->times, host, (struct interval){ time, time });
}

static void share_free(void *object)
{
	struct job_samples *s = object;

	vec_each(id, &s->ids)
		vec_release(&id->bearers);
	vec_release(&s->ids);
	presence_release(&s->nodes);
	presence_release(&s->short_names);
	vec_release(&s->files);
	job_gate_release(&s->gate);
	vec_release(&s->share.ranges);
	source_release(&s->source);
	shared_drop(s->versions);
	shared_drop(s->job);
	free(s);
}

static bool is_done(const struct job_samples *s)
{
	return s->any && s->share.ranges.len;
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, JOB_KEY_BYTES);
}

static int add_bearer(const struct job *job, void *context, UNUSED struct error *err)
{
	struct job_samples *s = context;
	struct bearer bearer = { job->first_time, job->facts.numbers[JOB_END],
				 job_has_part(s->job, job) };

	if (bearer.last == JOB_UNKNOWN)
		bearer.last = state_is_finished(job->facts.state) ? bearer.first : INT64_MAX / 2;
	vec_push(&vec_last(&s->ids)->bearers, bearer);
	return 0;
}

static int64_t distance(const struct bearer *bearer, int64_t time)
{
	if (time == TIME_NONE)
		return 0;
	if (bearer->first == TIME_NONE)
		return OTHER_JOB_GAP;
	return time < bearer->first ? bearer->first - time : MAX(time - bearer->last, 0);
}

/* The last attempt that had started by then, from 1. */
static uint32_t attempt_at(const struct job *job, int64_t time)
{
	size_t n = job->attempts.len;

	while (time != TIME_NONE && n > 1 && job->attempts.at[n - 1].numbers[JOB_START] > time)
		n--;
	return (uint32_t)n;
}

/* An id means the job that is nearest in time, and of those the newest. */
static bool id_means_job(const struct known_id *id, const struct job *job, int64_t time)
{
	const struct bearer *best = NULL;

	vec_each(bearer, &id->bearers) {
		int order = best ? COMPARE(distance(bearer, time), distance(best, time)) : -1;

		if (order < 0 || (!order && bearer->first >= best->first))
			best = bearer;
	}
	if (!best) /* the id of an array that no task is known to have */
		return job->group;
	return best->wanted && distance(best, time) <= OTHER_JOB_GAP &&
	       (!job->whole || attempt_at(job->whole, time) == job->only_attempt);
}

static bool stay_has_host(const struct stay *stay, struct slice host)
{
	return intern_find(&stay->nodes, host) != INTERN_NONE ||
	       intern_find(&stay->nodes, host_short_name(host)) != INTERN_NONE ||
	       intern_find(&stay->short_names, host) != INTERN_NONE;
}

static bool share_has(const struct run_share *share, const struct sample *sample)
{
	const struct job_samples *s = (const struct job_samples *)share;
	struct job_key key;

	if (!sample_names_job(sample))
		return presence_has(&s->nodes, sample->host, sample->time) ||
		       presence_has(&s->nodes, host_short_name(sample->host), sample->time) ||
		       presence_has(&s->short_names, sample->host, sample->time);
	if (!sample_job_key(sample, &key))
		return false;

	size_t at = partition_point(i, s->ids.len, compare_keys(&s->ids.at[i].key, &key) < 0);

	return at < s->ids.len && !compare_keys(&s->ids.at[at].key, &key) &&
	       id_means_job(&s->ids.at[at], s->job, sample->time);
}

/* 1 if the blocks are of an earlier version of their run. */
static int is_overwritten(struct job_samples *s, struct block_range blocks, struct error *err)
{
	if (!s->source.name || s->source.id != blocks.source) {
		shared_drop(TAKE(s->versions));
		TRY(source_get(s->snapshot, blocks.source, &s->source, err));
		if (s->source.files.len > 1)
			TRY(run_versions_of(s->snapshot, &blocks.source, 1, &s->versions, err));
	}
	return s->versions && !run_versions_count(s->versions, blocks.first);
}

static int add_range(struct job_samples *s, const struct fact *fact, bool whole, struct error *err)
{
	struct wire w = { fact->value };
	struct block_range blocks = get_block_range(&w);
	int64_t batch_time;
	int admitted = whole ? 1 : job_gate_admits(&s->gate, fact->segment->id + fact->line, err);

	if (admitted <= 0)
		return admitted;
	if (w.bad)
		return error_set(err, EIO,
				 "the store is damaged: an index of values is unreadable");

	int is_gone = is_overwritten(s, blocks, err);

	TRY(is_gone);
	TRY(line_batch_time(s->snapshot->store, fact->segment, fact->line, &batch_time, err));
	s->batch_time = MAX(s->batch_time, is_gone ? s->source.batch_time : batch_time);
	if (!is_gone)
		vec_push(&s->share.ranges, (struct shared_range){ blocks, whole });
	return 0;
}

static struct wire times_of(const struct fact *fact)
{
	struct wire w = { fact->value };

	get_block_range(&w);
	return w;
}

static void list_files(struct job_samples *s)
{
	uint64_t reach = 0;

	job_add_ranges(s->job, CLAIM_OUTPUT, &s->files);
	job_add_ranges(s->job, CLAIM_COUNTERS, &s->files);
	vec_sort(&s->files, line_range_compare);
	vec_each(range, &s->files) {
		reach = MAX(reach, range->first + range->count);
		range->count = (uint32_t)(reach - range->first);
	}
}

/* The claims have settled which of the jobs with its id a file belongs to. */
static bool claims_line(const struct job_samples *s, uint64_t line)
{
	size_t end = partition_point(i, s->files.len, s->files.at[i].first <= line);

	return end && line - s->files.at[end - 1].first < s->files.at[end - 1].count;
}

/* 1 if one of the fact's samples is the job's. */
static int fact_means_job(struct job_samples *s, const struct job_key *key, const struct fact *fact,
			  struct error *err)
{
	struct wire times = times_of(fact);

	if (!s->ids.len || compare_keys(&vec_last(&s->ids)->key, key)) {
		vec_push(&s->ids, (struct known_id){ *key });
		TRY(jobs_at(s->snapshot, key, add_bearer, s, err));
		vec_trim(&vec_last(&s->ids)->bearers);
	}
	for (int64_t time = 0; get_lead_time(&times, &time);)
		if (id_means_job(vec_last(&s->ids), s->job, time))
			return 1;
	return 0;
}

static int follow_key(struct job_samples *s, const struct job_key *key, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts =
		facts_open(s->snapshot, FACT_JOB_VALUES, job_key_slice(key), job_key_slice(key));
	struct fact fact;
	int found = 0;

	while (!is_done(s) && (found = facts_next(facts, &fact, err)) > 0) {
		bool own_file = slice_ends(fact.key, S("\1"));
		int wanted = own_file ? claims_line(s, fact.segment->id + fact.line)
				      : fact_means_job(s, key, &fact, err);

		TRY(wanted);
		if (wanted)
			TRY(add_range(s, &fact, own_file, err));
	}
	return found;
}

static int follow_ids(struct job_samples *s, struct error *err)
{
	AUTO_FREE VEC(struct job_key) keys = { 0 };
	const struct job_group *group = s->job->group;

	for (size_t i = 0; i <= (group ? group->parts.len : 0); i++) {
		uint64_t raw_id = i ? group->parts.at[i - 1].raw_id : s->job->raw_id;

		vec_push(&keys, i ? group->parts.at[i - 1].key : s->job->key);
		if (raw_id)
			vec_push(&keys, job_key_of(&(struct job_id){ raw_id }));
	}
	vec_sort(&keys, compare_keys);
	for (size_t i = 0; i < keys.len && !is_done(s); i++)
		if (!i || compare_keys(&keys.at[i - 1], &keys.at[i]))
			TRY(follow_key(s, &keys.at[i], err));
	return 0;
}

static struct facts *open_hours(const struct snapshot *snapshot, uint32_t first, uint32_t last,
				struct slice host)
{
	AUTO_BUF from = { 0 };
	AUTO_BUF to = { 0 };

	put_fixed(&from, first, HOUR_BYTES);
	buf_add(&from, host);
	put_fixed(&to, last, HOUR_BYTES);
	buf_add(&to, host);
	return facts_open(snapshot, FACT_HOST_VALUES, buf_slice(&from), buf_slice(&to));
}

static bool fact_meets_stay(const struct fact *fact, const struct stay *stay)
{
	struct wire times = times_of(fact);

	if (!stay_has_host(stay, slice_from(fact->key, HOUR_BYTES)))
		return false;
	for (int64_t time = 0; get_lead_time(&times, &time);)
		if (time >= stay->from && time <= stay->to)
			return true;
	return false;
}

/* Takes over `opened`. */
static int follow_hosts(struct job_samples *s, const struct stay *stay, struct facts *opened,
			struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = opened;
	struct fact fact;
	int found = 0;

	while (!is_done(s) && (found = facts_next(facts, &fact, err)) > 0)
		if (fact_meets_stay(&fact, stay))
			TRY(add_range(s, &fact, false, err));
	return found;
}

static int add_node(struct slice name, void *context, UNUSED struct error *err)
{
	struct stay *stay = context;

	intern(&stay->nodes, name);
	intern(&stay->short_names, host_short_name(name));
	return 0;
}

static int follow_stay(struct job_samples *s, struct stay *stay, struct slice nodes,
		       struct error *err)
{
	uint32_t first = lead_hour(stay->from);
	uint32_t last = lead_hour(stay->to);
	AUTO(facts_close_p) struct facts *probe = open_hours(s->snapshot, first, last, S(""));
	int found = facts_next(probe, &(struct fact){ 0 }, err);
	size_t count = found > 0 ? node_list_count(nodes) : 0;

	if (!count)
		return MIN(found, 0);
	TRY(hostlist_each(nodes, add_node, stay, err));
	if ((uint64_t)(last - first + 1) * count > MOST_SEEKS)
		return follow_hosts(s, stay, open_hours(s->snapshot, first, last, S("")), err);
	for (uint32_t hour = first; hour <= last; hour++) {
		for (uint32_t i = 0; i < intern_count(&stay->short_names); i++) {
			struct slice host = intern_text(&stay->short_names, i);

			TRY(follow_hosts(s, stay, open_hours(s->snapshot, hour, hour, host), err));
		}
	}
	return 0;
}

static int follow_attempt(struct job_samples *s, const struct job_facts *attempt, struct error *err)
{
	AUTO(stay_release) struct stay stay = { 0 };
	size_t had = s->share.ranges.len;

	if (is_done(s) || !attempt_window(attempt, &stay.from, &stay.to))
		return 0;
	TRY(follow_stay(s, &stay, attempt->texts[JOB_NODES], err));
	if (s->share.ranges.len > had) {
		presence_add(&s->nodes, &stay.nodes, &stay);
		presence_add(&s->short_names, &stay.short_names, &stay);
	}
	return 0;
}

/* Ingest did not know whose such a file is (jobs/own_files.h), so no index leads to its values. */
static int follow_guessed_file(struct job_samples *s, const struct job_claim *file,
			       struct error *err)
{
	const struct segment *segment =
		s->snapshot->segments.at[snapshot_find(s->snapshot, file->line)];
	uint32_t line = (uint32_t)(file->line - segment->id);
	AUTO_SCAN scan = { s->snapshot };
	const struct extent *extent;

	if (!segment->sections[SECTION_FACTS + FACT_VALUES].chunks)
		return 0;
	scan_segment(&scan, segment);
	TRY(scan_extent_of(&scan, line, &extent, err));

	uint64_t first = extent->number + line - extent->start;
	struct block_range blocks = { extent->source, first, first + file->claim.lines - 1 };
	AUTO(facts_close_p) struct facts *facts = facts_in_range(s->snapshot, FACT_VALUES, blocks);
	int found = facts_next(facts, &(struct fact){ 0 }, err);
	int is_gone = found > 0 ? is_overwritten(s, blocks, err) : found;

	if (found <= 0 || is_gone < 0)
		return is_gone;
	s->batch_time = MAX(s->batch_time, is_gone ? s->source.batch_time : file->batch_time);
	if (!is_gone)
		vec_push(&s->share.ranges, (struct shared_range){ blocks, true });
	return 0;
}

static int follow_part(const struct job *part, void *context, struct error *err)
{
	struct job_samples *s = context;

	vec_each(held, &part->claims)
		if (held->claim.rank == RANK_GUESS && !is_done(s))
			TRY(follow_guessed_file(s, held, err));
	vec_each(attempt, &part->attempts)
		TRY(follow_attempt(s, attempt, err));
	return is_done(s);
}

static int compare_ranges(const void *left, const void *right)
{
	const struct block_range *a = &((const struct shared_range *)left)->blocks;
	const struct block_range *b = &((const struct shared_range *)right)->blocks;

	return a->source != b->source ? COMPARE(a->source, b->source) : COMPARE(a->first, b->first);
}

static void join_ranges(struct run_share *share)
{
	size_t kept = 0;

	vec_sort(&share->ranges, compare_ranges);
	vec_each(range, &share->ranges) {
		struct block_range *last = kept ? &share->ranges.at[kept - 1].blocks : NULL;

		if (last && last->source == range->blocks.source &&
		    range->blocks.first <= last->last)
			last->last = MAX(last->last, range->blocks.last);
		else
			share->ranges.at[kept++] = *range;
	}
	share->ranges.len = kept;
}

static int find_ranges(struct job_samples *s, struct error *err)
{
	MTIME_SKIM;

	list_files(s);
	TRY(follow_ids(s, err));
	return job_each_part(s->snapshot, s->job, follow_part, s, err);
}

int job_samples(const struct snapshot *snapshot, const struct job *job, bool any,
		struct run_share **out, struct error *err)
{
	AUTO_DROP struct job_samples *s = NEW(struct job_samples);

	shared_init(&s->share.shared, share_free);
	s->share.has = share_has;
	s->job = shared_hold(job);
	s->snapshot = snapshot;
	s->gate = (struct job_gate){ job, { snapshot } };
	s->any = any;
	TRY(find_ranges(s, err));
	mtime_note_batch(s->batch_time);
	host_intervals_merge(&s->nodes.times);
	host_intervals_merge(&s->short_names.times);
	join_ranges(&s->share);
	*out = &TAKE(s)->share;
	return 0;
}

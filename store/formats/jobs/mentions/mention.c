#include "formats/jobs/mentions/mention.h"

#include "base/hostlist.h"
#include "formats/jobs/emit.h"
#include "formats/jobs/mentions/event_messages.h"
#include "formats/jobs/mentions/in_syslog.h"
#include "formats/nodes/controller_log.h"

enum { BUCKETS = 1024 };

/* A start that waits for its end. */
struct start {
	struct job_span span;
	size_t line;
	uint32_t older; /* the open start before it in its bucket, from 1; or 0 */
};

struct mentions {
	const struct file_info *file;
	bool from_slurm;
	size_t lines; /* read so far */
	VEC(struct start) starts;
	uint32_t newest[BUCKETS]; /* of the open starts, from 1; or 0 */
};

struct mentions *mentions_begin(const struct file_info *file, bool from_slurm)
{
	struct mentions *m = NEW(struct mentions);

	m->file = file;
	m->from_slurm = from_slurm;
	return m;
}

static uint32_t *bucket_of(struct mentions *m, const struct job_key *key)
{
	return &m->newest[slice_hash(job_key_slice(key), 0) % BUCKETS];
}

static void open_span(struct mentions *m, const struct claim *claim)
{
	struct job_key key = job_key_of(&claim->id);
	struct job_span span = { key, claim->time, TIME_NONE, claim->facts->texts[JOB_NODES] };
	uint32_t *bucket = bucket_of(m, &key);

	vec_push(&m->starts, (struct start){ span, m->lines - 1, *bucket });
	*bucket = (uint32_t)m->starts.len;
}

static void close_span(struct mentions *m, const struct claim *claim)
{
	struct job_key key = job_key_of(&claim->id);

	for (uint32_t *link = bucket_of(m, &key); *link; link = &m->starts.at[*link - 1].older) {
		struct start *start = &m->starts.at[*link - 1];

		if (slice_eq(job_key_slice(&start->span.job), job_key_slice(&key)) &&
		    start->span.start <= claim->time) {
			start->span.end = claim->time;
			*link = start->older;
			return;
		}
	}
}

static void emit(struct mentions *m, const struct claim *claim, struct sink *sink)
{
	claim_emit(sink, m->file, claim);
	if (claim->time == TIME_NONE)
		return;
	if (claim->kind == CLAIM_STARTED || is_launch(claim))
		open_span(m, claim);
	else if (claim->kind >= CLAIM_ENDED && !is_unrunnable(claim->facts))
		close_span(m, claim);
}

static uint64_t raw_id_of(const struct written_id *job)
{
	return job->id.kind == PART_NONE ? job->id.number : job->raw_id;
}

static bool is_same_job(const struct written_id *a, const struct written_id *b)
{
	if (!a->id.number || !b->id.number)
		return a->sluid == b->sluid;
	return (raw_id_of(a) && raw_id_of(a) == raw_id_of(b)) ||
	       (a->id.number == b->id.number && a->id.kind == b->id.kind &&
		a->id.part == b->id.part);
}

/* Makes one claim of all the spellings of the first job, and takes them off the list. */
static void claim_first(struct mentions *m, struct written_ids *found, struct slice said,
			const struct mention_line *line, struct sink *sink)
{
	int64_t time = line->time;
	struct written_id best = found->at[0];
	struct job_facts facts = no_job_facts;
	enum claim_kind kind = CLAIM_MENTION;
	size_t left = 0;

	for (size_t i = 0; i < found->count; i++) {
		const struct written_id *job = &found->at[i];

		if (!is_same_job(job, &best)) {
			found->at[left++] = *job;
			continue;
		}
		if (job->raw_id || !best.id.number)
			best = *job;
		if (job->sluid)
			facts.numbers[JOB_SLUID] = job->sluid;
		if (kind == CLAIM_MENTION && !job->of_step && said.len)
			kind = event_message_read(
				slice_between(said.ptr, job->text.ptr),
				slice_between(slice_end(job->text), slice_end(said)), time, &facts);
	}
	found->count = left;
	if (!best.id.number) {
		sluid_line_emit(sink, best.sluid, time);
		return;
	}
	/* Only a Slurm that writes `JobId=` here may have left the start out of its log. */
	if (!slice_starts(best.text, S("JobId=")))
		facts.numbers[JOB_START] = JOB_UNKNOWN;
	if (facts.numbers[JOB_START] != JOB_UNKNOWN)
		facts.texts[JOB_NODES] = host_short_name(line->find_host(sink));
	if (kind == CLAIM_KILL_ASKED)
		facts.texts[JOB_STEP] = best.tasks;
	emit(m,
	     &(struct claim){ kind, RANK_LOG, best.id, best.raw_id, .time = time, .facts = &facts },
	     sink);
}

/* Returns the text that tells the events of the jobs found, or nothing if none may be taken. */
static struct slice find_in_syslog(const struct mention_line *line, struct written_ids *found)
{
	struct slice said = line->text;

	if (in_syslog_message(line->text, line->message, &said)) {
		written_ids_find(said, found);
	} else {
		said = line->text;
		in_syslog_find_untagged(said, found);
	}

	/* Without a header, or after a progress bar, the line's time is that of something else. */
	bool timed = line->message.len < line->text.len || slice_starts(line->text, S("{"));

	return timed && !slice_has(slice_trim(line->text), '\r') ? said : S("");
}

void mentions_read(struct mentions *m, const struct mention_line *line, struct sink *sink)
{
	m->lines++;
	if (!m->from_slurm && !in_syslog_is_possible(line->text, line->message))
		return;

	struct slice said = line->message;
	struct written_ids found;

	found.count = 0;
	if (m->from_slurm)
		written_ids_find(said, &found);
	else
		said = find_in_syslog(line, &found);
	if (m->from_slurm || slice_find(in_syslog_tag(line->text, line->message), S("slurmctld")))
		controller_log_read(slice_trim(said), line->time, sink);
	while (found.count)
		claim_first(m, &found, said, line, sink);
}

void mentions_end(struct mentions *m, struct sink *sink)
{
	vec_each(start, &m->starts) {
		sink_line(sink, start->line);
		span_emit(sink, &start->span);
	}
	vec_release(&m->starts);
	free(m);
}

#include "formats/jobs/mentions/mention.h"

#include "base/hostlist.h"
#include "formats/jobs/emit.h"
#include "formats/jobs/mentions/event_messages.h"
#include "formats/jobs/mentions/in_syslog.h"
#include "formats/nodes/controller_log.h"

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
static void claim_first(const struct mentions *m, struct written_ids *found, struct slice said,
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
	claim_emit(sink, m->file,
		   &(struct claim){ kind, RANK_LOG, best.id, best.raw_id, .time = time,
				    .facts = &facts });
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

void mentions_read(const struct mentions *m, const struct mention_line *line, struct sink *sink)
{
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

/* The accounting logs of PBS Pro, OpenPBS and Torque: `05/02/2024 10:00:00;E;7.server;user=...`. */
#include "base/zone.h"
#include "formats/jobs/accounting.h"
#include "formats/jobs/pbs_fields.h"

enum {
	DELETIONS = 4096,
	ZONE_LIMIT = 14 * HOUR,
	WRITE_DELAY = 2 * MINUTE,
};

struct pbs {
	const struct file_info *file;
	/* The server's offset from UTC, if a record has shown it by giving its time both ways. */
	bool knows_offset;
	int64_t offset;
	struct job_key deleted[DELETIONS]; /* the latest, in a ring */
	size_t deletions;
};

struct pbs_entry {
	struct stamp stamp;
	char type;
	struct slice id, message;
};

static bool split(struct slice line, struct pbs_entry *entry)
{
	struct date_doubt doubt = { .allowed = ORDER_MONTH_FIRST };
	struct slice fraction;
	struct slice time;
	struct slice type;

	if (!slice_cut(&line, ';', &time) || !slice_cut(&line, ';', &type) || type.len != 1 ||
	    !is_letter(*type.ptr) || !slice_cut(&line, ';', &entry->id))
		return false;
	entry->type = *type.ptr;
	entry->message = line;
	return slice_starts(slice_from(time, 2), S("/")) &&
	       stamp_take_ordered(&time, &doubt, &entry->stamp, &fraction) && !time.len &&
	       entry->stamp.kind == STAMP_LOCAL;
}

/* Also reads older Torque's task id 7-1, and 7[1-5], which a request for several tasks has. */
static bool read_id(struct slice text, struct job_id *id, struct slice *server)
{
	uint64_t task;

	if (!job_id_take(&text, id))
		return false;
	if (id->kind == PART_NONE && slice_skip(&text, S("-"))) {
		if (!slice_take_u64(&text, &task) || task > UINT32_MAX)
			return false;
		*id = (struct job_id){ id->number, PART_TASK, (uint32_t)task };
	} else if (id->kind == PART_NONE && slice_skip(&text, S("["))) {
		id->kind = PART_RANGE;
		if (!slice_cut(&text, ']', &id->range))
			return false;
		for (struct slice range = id->range; range.len;)
			if (!task_span_take(&range, &(struct task_span){ 0 }))
				return false;
	}
	*server = slice_from(text, 1);
	return !text.len || *text.ptr == '.';
}

static void learn_offset(struct pbs *pbs, const struct pbs_entry *entry,
			 const struct pbs_fields *fields)
{
	enum pbs_field now = entry->type == 'Q'   ? PBS_QUEUED
			     : entry->type == 'S' ? PBS_START
						  : PBS_END;
	int64_t utc = accounting_epoch(fields->at[now]);

	if (utc == JOB_UNKNOWN)
		return;

	int64_t gap = entry->stamp.seconds - utc / MICROS;
	int64_t delay = (gap % ZONE_STEP + ZONE_STEP) % ZONE_STEP;

	if (delay <= WRITE_DELAY && llabs(gap - delay) <= ZONE_LIMIT) {
		pbs->offset = gap - delay;
		pbs->knows_offset = true;
	}
}

static int64_t time_of(const struct pbs *pbs, const struct pbs_entry *entry)
{
	int64_t first = entry->stamp.seconds - pbs->offset;
	int64_t second;

	if (!pbs->knows_offset)
		zone_moments(entry->stamp.seconds, &first, &second);
	return first * MICROS;
}

static bool was_deleted(const struct pbs *pbs, const struct job_id *id)
{
	struct job_key key = job_key_of(id);
	struct job_key array = job_key_of(&(struct job_id){ id->number, PART_RANGE });

	for (size_t i = 0; i < MIN(pbs->deletions, DELETIONS); i++)
		if (!memcmp(&pbs->deleted[i], &key, sizeof(key)) ||
		    !memcmp(&pbs->deleted[i], &array, sizeof(array)))
			return true;
	return false;
}

static enum claim_kind on_rerun(const struct pbs_fields *fields, int64_t time,
				struct job_facts *facts)
{
	pbs_fields_judge(fields, false, facts);
	if (!state_may_run_again(facts->state))
		facts->state = STATE_REQUEUED;
	if (facts->numbers[JOB_START] == JOB_UNKNOWN)
		return CLAIM_REQUEUED;
	if (facts->numbers[JOB_END] == JOB_UNKNOWN)
		facts->numbers[JOB_END] = time;
	return CLAIM_RECORD;
}

/* Gives the facts their state, and says what kind of claim they make. */
static enum claim_kind interpret(struct pbs *pbs, const struct pbs_entry *entry,
				 const struct pbs_fields *fields, const struct claim *claim,
				 struct job_facts *facts)
{
	bool failed = fields->at[PBS_EXIT].len && !slice_eq(fields->at[PBS_EXIT], S("0"));

	switch (entry->type) {
	case 'Q':
		facts->state = STATE_PENDING;
		return facts->numbers[JOB_SUBMIT] == JOB_UNKNOWN ? CLAIM_MENTION : CLAIM_RECORD;
	case 'S':
		facts->state = STATE_RUNNING;
		return facts->numbers[JOB_START] == JOB_UNKNOWN ? CLAIM_MENTION : CLAIM_RECORD;
	case 'R':
		return on_rerun(fields, claim->time, facts);
	case 'E':
		pbs_fields_judge(fields, failed && was_deleted(pbs, &claim->id), facts);
		return facts->numbers[JOB_END] == JOB_UNKNOWN ? CLAIM_MENTION : CLAIM_RECORD;
	case 'D':
		pbs->deleted[pbs->deletions++ % DELETIONS] = job_key_of(&claim->id);
		facts->state = STATE_CANCELLED;
		facts->texts[JOB_REASON] = entry->message;
		return CLAIM_ENDED;
	case 'A':
		facts->state = slice_find(entry->message, S("dependency")) ? STATE_CANCELLED
									   : STATE_FAILED;
		facts->texts[JOB_REASON] = entry->message;
		return CLAIM_ENDED;
	default:
		return CLAIM_MENTION;
	}
}

static void read_entry(struct pbs *pbs, const struct pbs_entry *entry, const struct window *window,
		       size_t i, struct sink *sink)
{
	struct job_facts facts = no_job_facts;
	struct claim claim = { .rank = RANK_SACCT, .facts = &facts };
	struct pbs_fields fields = { 0 };
	AUTO_BUF nodes = { 0 };

	/* The others are about reservations and licences, or hold values that a user altered. */
	if (strchr("QSRE", entry->type))
		pbs_fields_read(entry->message, &fields);
	learn_offset(pbs, entry, &fields);
	claim.time = time_of(pbs, entry);
	window->infos[i].stamp = (struct stamp){ claim.time / MICROS, 0, STAMP_UTC };
	if (!read_id(entry->id, &claim.id, &facts.texts[JOB_SERVER])) {
		if (strchr("QSRE", entry->type))
			sink_warn(sink, "'%.*s' is not a job id", FMT(slice_head(entry->id, 60)));
		return;
	}
	if (fields.repeated)
		sink_warn(sink, "the record is ambiguous: it has two values for %s",
			  fields.repeated);
	pbs_fields_describe(&fields, &facts, &nodes);
	claim.kind = interpret(pbs, entry, &fields, &claim, &facts);
	if (entry->type == 'E' && (claim.kind != CLAIM_RECORD || !facts.state))
		sink_warn(sink, "the record is damaged: it lacks the job's end or Exit_status");
	if (claim.kind == CLAIM_MENTION)
		facts = no_job_facts;
	claim_emit_rows(sink, pbs->file, window, i, i, &claim);
}

static size_t pbs_read(void *state, const struct window *window, struct sink *sink)
{
	for (size_t i = 0; i < window->count; i++) {
		struct slice line = slice_trim(line_content(window->lines[i]));
		struct pbs_entry entry;

		sink_line(sink, i);
		if (split(line, &entry))
			read_entry(state, &entry, window, i, sink);
		else if (line.len && *line.ptr != '#')
			sink_warn(sink, "not a PBS accounting record; it is stored only as text");
	}
	return window->count;
}

static bool fits(struct slice line)
{
	return split(line, &(struct pbs_entry){ 0 });
}

static int pbs_probe(const struct file_head *head, UNUSED const struct file_info *file)
{
	return accounting_probe(head->text, fits);
}

static void *pbs_open(UNUSED struct slice head, const struct file_info *file)
{
	struct pbs *pbs = NEW(struct pbs);

	pbs->file = file;
	return pbs;
}

const struct reader pbs_reader = {
	.name = "pbs",
	.summary = "accounting logs of PBS Pro, OpenPBS and Torque",
	.kind = READS_RECORDS,
	.probe = pbs_probe,
	.open = pbs_open,
	.close = free,
	.read = pbs_read,
};

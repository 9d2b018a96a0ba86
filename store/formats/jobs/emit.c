#include "formats/jobs/emit.h"

#include "facts/job/output_path.h"

static void emit_mention(struct sink *sink, struct slice key, int64_t time)
{
	AUTO_BUF value = { 0 };

	claim_encode(&value, &(struct claim){ CLAIM_MENTION, RANK_LOG, .time = time, .lines = 1 });
	sink_fact(sink, FACT_JOB_PATH, key, buf_slice(&value));
}

void sluid_line_emit(struct sink *sink, int64_t sluid, int64_t time)
{
	AUTO_BUF key = { 0 };

	sluid_key(&key, SLUID_OF_LINE, sluid);
	emit_mention(sink, buf_slice(&key), time);
}

static void index_sluids(struct sink *sink, const struct claim *claim, struct buf *key)
{
	const int64_t *n = claim->facts->numbers;
	struct job_key job = job_key_of(&claim->id);

	for (int field = JOB_SLUID; field <= JOB_ORIGINAL_SLUID; field++) {
		if (n[field] == JOB_UNKNOWN || (field != JOB_SLUID && n[field] == n[JOB_SLUID]))
			continue;
		sluid_key(key, SLUID_OF_JOB, n[field]);
		buf_add(key, job_key_slice(&job));
		emit_mention(sink, buf_slice(key), TIME_NONE);
	}
}

static void drop_forecasts(struct job_facts *facts)
{
	int64_t *n = facts->numbers;

	for (int i = 0; i < JOB_NUMBERS; i++)
		if (job_number_is_time(i) && (n[i] < MICROS || n[i] / MICROS > UINT32_MAX))
			n[i] = JOB_UNKNOWN;
	if (!facts->state || state_is_finished(facts->state))
		return;
	n[JOB_EXIT_CODE] = n[JOB_SIGNAL] = JOB_UNKNOWN;
	if (facts->state != STATE_COMPLETING)
		n[JOB_END] = JOB_UNKNOWN;
	if (facts->state == STATE_PENDING)
		n[JOB_START] = JOB_UNKNOWN;
}

static bool is_relative(struct slice path)
{
	return path.len && *path.ptr != '/';
}

static void index_output(struct sink *sink, const struct claim *record, enum job_text which)
{
	AUTO(named_output_release) struct named_output named = { 0 };

	if (!record->facts->texts[which].len || !named_output_of(record, which, &named))
		return;

	struct job_key job = job_key_of(&record->id);
	struct job_facts facts = no_job_facts;
	AUTO_BUF key = { 0 };
	AUTO_BUF value = { 0 };

	facts.texts[JOB_USER] = record->facts->texts[JOB_USER];
	facts.texts[JOB_STDOUT] = buf_slice(&named.path);
	named_output_key(&named, &key);
	buf_add(&key, job_key_slice(&job));
	claim_encode(&value,
		     &(struct claim){ CLAIM_RECORD, record->rank, .time = named.start * MICROS,
				      .lines = 1, .facts = &facts });
	sink_fact(sink, FACT_JOB_PATH, buf_slice(&key), buf_slice(&value));
}

static void index_record(struct sink *sink, const struct claim *claim, struct buf *scratch)
{
	const struct job_facts *facts = claim->facts;
	struct job_key key = job_key_of(&claim->id);

	index_output(sink, claim, JOB_STDOUT);
	index_output(sink, claim, JOB_STDERR);
	if (!facts->texts[JOB_USER].len)
		return;
	buf_set(scratch, facts->texts[JOB_USER]);
	buf_addc(scratch, '\0');
	buf_add(scratch, job_key_slice(&key));
	sink_fact(sink, FACT_JOB_USER, buf_slice(scratch), S(""));
}

static int64_t first_known(int64_t a, int64_t b)
{
	return a != JOB_UNKNOWN ? a : b;
}

int64_t claim_emit(struct sink *sink, const struct file_info *file, const struct claim *given)
{
	struct claim claim = *given;
	struct job_key key = job_key_of(&claim.id);
	struct job_facts facts;
	int64_t latest = TIME_NONE;
	AUTO_BUF value = { 0 };

	if (claim.kind <= CLAIM_STEP) {
		const int64_t *n = facts.numbers;

		facts = claim.facts ? *claim.facts : no_job_facts;
		drop_forecasts(&facts);
		if (!is_relative(facts.texts[JOB_STDOUT]) && !is_relative(facts.texts[JOB_STDERR]))
			facts.texts[JOB_WORK_DIR] = S("");
		claim.facts = &facts;
		if (!claim.time || claim.rank != RANK_CUT)
			claim.time =
				first_known(n[JOB_START], first_known(n[JOB_END], n[JOB_SUBMIT]));
		latest = MAX(n[JOB_SUBMIT], MAX(n[JOB_START], n[JOB_END]));
	}
	if (claim.kind <= CLAIM_STEP && file->has_job)
		return latest;
	if (!claim.cluster.len && file->options->cluster)
		claim.cluster = slice_of(file->options->cluster);
	/* The raw id of waiting tasks, and of a heterogeneous job's leader, is the job's id. */
	if (!claim.raw_id &&
	    (claim.id.kind == PART_RANGE || (claim.id.kind == PART_COMPONENT && !claim.id.part)))
		claim.raw_id = claim.id.number;
	claim.lines = MIN(MAX(given->lines, 1), sink_reach(sink));
	claim.earlier_lines = MAX(given->lines, 1) - claim.lines;
	buf_room(&value, 256);
	claim_encode(&value, &claim);
	sink_fact(sink, FACT_JOB, job_key_slice(&key), buf_slice(&value));
	if (claim.id.kind != PART_NONE && claim.raw_id) {
		key = job_key_of(&(struct job_id){ claim.raw_id });
		sink_fact(sink, FACT_JOB, job_key_slice(&key), buf_slice(&value));
	}
	if (claim.kind == CLAIM_RECORD)
		index_record(sink, &claim, &value);
	if (claim.facts && claim.kind != CLAIM_STEP)
		index_sluids(sink, &claim, &value);
	return latest;
}

void claim_emit_rows(struct sink *sink, const struct file_info *file, const struct window *window,
		     size_t first, size_t last, const struct claim *claim)
{
	struct claim rows = *claim;

	rows.lines = (uint32_t)(last - first + 1);
	sink_line(sink, last);

	int64_t latest = claim_emit(sink, file, &rows);

	for (size_t i = first; i <= last && latest != TIME_NONE; i++)
		window->infos[i].stamp =
			(struct stamp){ latest / MICROS, (uint32_t)(latest % MICROS) * 1000,
					STAMP_UTC };
}

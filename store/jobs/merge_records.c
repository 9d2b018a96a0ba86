/* Merges the records of one attempt or step, and decides where they differ. */
#include "jobs/assemble.h"

/* Finished beats unfinished, and among those the one that has come further. */
static int progress(const struct job_facts *facts)
{
	if (state_is_finished(facts->state))
		return STATE_COUNT + 1;
	return !facts->state && is_known(facts->numbers[JOB_END]) ? STATE_COUNT : (int)facts->state;
}

static bool gives_only_details(const struct ranked_record *record)
{
	return record->claim && record->claim->weight != WEIGHT_FULL;
}

/* A waiting job's reason changes while the times in its record do not, so the later dump wins. */
static int later_dump_first(const struct job_claim *a, const struct job_claim *b)
{
	int order = COMPARE(b->claim.time, a->claim.time);

	return order || a->author.source != b->author.source ? order : COMPARE(b->line, a->line);
}

int ranked_record_compare(const void *left, const void *right)
{
	const struct ranked_record *a = left;
	const struct ranked_record *b = right;
	int order = COMPARE(gives_only_details(a), gives_only_details(b));

	if (!order)
		order = COMPARE(progress(b->facts), progress(a->facts));
	if (!order)
		order = COMPARE(a->rank, b->rank);
	/* Of two dumps, the later one. */
	for (int i = JOB_END; i <= JOB_ELAPSED && !order; i++)
		order = COMPARE(b->facts->numbers[i], a->facts->numbers[i]);
	if (!order && a->claim && b->claim && a->facts->state == STATE_PENDING)
		order = later_dump_first(a->claim, b->claim);
	if (!order)
		order = COMPARE(b->facts->numbers[JOB_NODE_COUNT],
				a->facts->numbers[JOB_NODE_COUNT]);
	if (!order)
		order = COMPARE(b->facts->texts[JOB_NODES].len, a->facts->texts[JOB_NODES].len);
	if (!order && a->claim && b->claim)
		order = slice_compare(a->claim->bytes, b->claim->bytes);
	return order ? order : slice_compare(a->cluster, b->cluster);
}

/* What a running job's record says of these is out of date once the job has ended. */
static bool changes_while_running(int number)
{
	return (number >= JOB_END && number <= JOB_CANCELLED_BY) ||
	       (number >= JOB_AVE_RSS && number <= JOB_ENERGY);
}

static void merge_texts(const struct ranked_record *record, struct job_facts *out, bool *cut)
{
	for (int i = 0; i < JOB_TEXTS; i++) {
		struct slice text = record->facts->texts[i];

		if (text.len && (!out->texts[i].len || cut[i])) {
			bool is_cut = record->rank == RANK_CUT && slice_ends(text, S("+"));

			if (!out->texts[i].len || !is_cut)
				out->texts[i] = text;
			cut[i] = is_cut;
		}
	}
}

/* jobcomp writes the same for every requeue, whatever its cause. */
static bool tells_why_requeued(const struct ranked_record *first, enum job_state old,
			       enum job_state new)
{
	return first->rank == RANK_JOBCOMP && old == STATE_REQUEUED &&
	       (new == STATE_NODE_FAIL || new == STATE_PREEMPTED);
}

void merge_records(const struct ranked_record *records, size_t count, struct job_facts *out)
{
	bool cut[JOB_TEXTS] = { 0 };

	*out = no_job_facts;
	for (const struct ranked_record *record = records; record < records + count; record++) {
		const struct job_facts *facts = record->facts;
		bool other_outcome = out->state && facts->state && facts->state != out->state;
		bool stale =
			(facts->state && !state_is_finished(facts->state) &&
			 progress(records->facts) > progress(facts)) ||
			(gives_only_details(record) && out->state && facts->state != out->state);

		if ((!out->state && !stale) ||
		    tells_why_requeued(records, out->state, facts->state))
			out->state = facts->state;
		merge_texts(record, out, cut);
		if (stale && out->texts[JOB_REASON].ptr == facts->texts[JOB_REASON].ptr)
			out->texts[JOB_REASON].len = 0; /* why it was waiting */
		for (int i = 0; i < JOB_NUMBERS; i++)
			if (!is_known(out->numbers[i]) && !(stale && changes_while_running(i)) &&
			    !(other_outcome && i == JOB_CANCELLED_BY))
				out->numbers[i] = facts->numbers[i];
	}
}

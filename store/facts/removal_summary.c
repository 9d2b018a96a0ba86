#include "facts/removal_summary.h"

#include "base/cancel.h"
#include "db/catalog/source.h"
#include "db/snapshot/volume.h"
#include "facts/counter/filter_block.h"
#include "facts/facts.h"
#include "facts/job/claim.h"

struct removal_survey {
	struct scan scan;
	bool fragments;
	struct removals *out;
	const struct dead_range *dead; /* in the scan's segment */
	size_t count;
	const struct extent *extent; /* that holds `line` */
	uint32_t line;               /* of the block of samples in hand */
};

static bool counts(const struct removal_survey *s, const struct dead_range *dead)
{
	return dead && !dead_is_hidden(dead) &&
	       (s->fragments || dead->count > 1 || dead->forgotten);
}

static struct removal *removal_of(struct removal_survey *s, const struct dead_range *dead)
{
	for (size_t i = s->out->list.len; i--;)
		if (s->out->list.at[i].batch_time == dead->batch_time)
			return &s->out->list.at[i];
	vec_push(&s->out->list, (struct removal){ dead->batch_time });
	return vec_last(&s->out->list);
}

static int note_times(struct removal_survey *s, const struct dead_range *dead, struct error *err)
{
	const struct segment *segment = s->scan.segment;
	struct range lines = dead_within(dead, segment);
	int64_t *until = &removal_of(s, dead)->until;
	uint32_t seconds;

	if (lines.end - lines.start == segment->lines)
		*until = MAX(*until, segment->max_time);
	for (uint32_t line = lines.start; line < lines.end && *until < segment->max_time; line++) {
		TRY(scan_value(&s->scan, COLUMN_SECONDS, line, &seconds, err));
		*until = MAX(*until, ((int64_t)seconds + 1) * MICROS);
	}
	return 0;
}

static void note_job(struct removal *removal, struct slice key)
{
	uint64_t number = get_fixed(&(struct wire){ key }, JOB_NUMBER_BYTES);

	removal_add_jobs(removal, (struct job_numbers){ number, number });
}

static int note_claim(struct removal_survey *s, const struct fact *fact, struct error *err)
{
	AUTO(arena_release) struct arena arena = { 0 };
	uint64_t end = fact->segment->id + fact->line + 1;
	struct claim claim;

	if (!claim_decode(fact->key, fact->value, &arena, &claim))
		return segment_damaged(s->scan.snapshot->store, fact->segment, err);

	uint64_t first = end - MIN(MAX(claim.lines, 1), end);

	for (size_t at = partition_point(i, s->count, dead_end(&s->dead[i]) <= first);
	     at < s->count && s->dead[at].first < end; at++)
		if (counts(s, &s->dead[at]))
			note_job(removal_of(s, &s->dead[at]), fact->key);
	return 0;
}

/* A sample dies with its first line, or with that of its block. */
static bool note_sample(void *context, const struct sample *sample)
{
	struct removal_survey *s = context;
	const uint32_t lines[] = { scan_line_numbered(&s->scan, s->extent, sample->line, s->line),
				   s->line };
	struct job_key key;

	for (size_t i = 0; i < COUNT_OF(lines); i++) {
		const struct dead_range *dead =
			snapshot_dead_at(s->scan.snapshot, s->scan.segment->id + lines[i]);

		if (!counts(s, dead) || (i && dead->forgotten))
			continue;

		struct removal *removal = removal_of(s, dead);

		if (!sample_names_job(sample))
			removal->until = MAX(removal->until, sample->time);
		else if (sample_job_key(sample, &key))
			note_job(removal, job_key_slice(&key));
	}
	return false;
}

static int note_block(struct removal_survey *s, const struct fact *fact, struct error *err)
{
	s->line = fact->line;
	TRY(scan_extent_of(&s->scan, fact->line, &s->extent, err));
	if (!filter_block(&(struct sample_filter){ .stays = note_sample, .context = s }, fact->key,
			  fact->value))
		return segment_damaged(s->scan.snapshot->store, fact->segment, err);
	return 0;
}

static int note_facts(struct removal_survey *s, enum fact_table table, struct error *err)
{
	static const struct dead_lines none;
	const struct snapshot all_live = { .store = s->scan.snapshot->store, .dead = &none };
	AUTO(facts_close_p)
	struct facts *facts = facts_of_segment(&all_live, table, s->scan.segment);
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0)
		TRY((table == FACT_JOB ? note_claim : note_block)(s, &fact, err));
	return found;
}

static int note_segment(struct removal_survey *s, struct error *err)
{
	bool any = false;

	for (size_t i = 0; i < s->count; i++) {
		if (!counts(s, &s->dead[i]))
			continue;
		any = true;
		TRY(note_times(s, &s->dead[i], err));
	}
	if (!any)
		return 0;
	TRY(note_facts(s, FACT_JOB, err));
	return note_facts(s, FACT_VALUES, err);
}

static void survey_release(struct removal_survey *s)
{
	scan_release(&s->scan);
}

int removals_summarise(const struct snapshot *snapshot, bool fragments, struct removals *out,
		       struct error *err)
{
	AUTO(survey_release) struct removal_survey s = { { snapshot }, fragments, out };

	vec_each(segment, &snapshot->segments) {
		TRY(cancel_check(err));
		scan_segment(&s.scan, *segment);
		s.dead = snapshot_dead(snapshot, *segment, &s.count);

		int status = note_segment(&s, err);

		if (status != -EIO)
			TRY(status);
		for (size_t i = 0; status && i < s.count; i++)
			removal_of(&s, &s.dead[i])->until = INT64_MAX;
	}
	removals_tidy(out);
	return 0;
}

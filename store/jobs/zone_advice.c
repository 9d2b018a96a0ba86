#include "jobs/zone_advice.h"

#include <inttypes.h>

#include "base/units.h"
#include "db/catalog/origin.h"
#include "facts/facts.h"
#include "ingest/options.h"
#include "jobs/assemble.h"
#include "parse/time/stamp.h"

/*
 * The weight of each sign. Sources that agree may share a mistake, so they only make it probable.
 * That a zone was given for one of the two is no sign: it may be the mistake, or the other's need.
 */
enum { BY_MAJORITY = 1, BY_MTIME = 4, BY_TEXT = 16 };

/* One of the two sources. */
struct zone_suspect {
	const struct job_claim *held;
	struct buf name, zone;
	int guilt; /* above 0 if something says that its zone is wrong, below if that it is right */
	size_t allies; /* other sources that have the job at the same times */
};

static void suspect_release(struct zone_suspect *suspect)
{
	buf_release(&suspect->name);
	buf_release(&suspect->zone);
}

/* Whether the text has this time in a form that no zone changes: an epoch, or with its offset. */
static bool has_fixed_time(struct slice text, int64_t seconds)
{
	AUTO_FREE char *epoch = xprintf("%" PRId64, seconds);
	struct slice fraction;
	struct stamp stamp;

	for (size_t i = 0; i < text.len; i++) {
		struct slice rest = slice_from(text, i);

		if ((!i || !is_word(text.ptr[i - 1])) && stamp_take(&rest, &stamp, &fraction) &&
		    stamp.kind == STAMP_UTC && stamp.seconds == seconds)
			return true;
	}
	return slice_find(text, slice_of(epoch));
}

static int states_its_zone(struct scan *scan, const struct job_claim *held, struct error *err)
{
	enum { MOST_BYTES = 64 << 10 };
	const struct snapshot *snapshot = scan->snapshot;
	AUTO_BUF text = { 0 };

	scan_segment(scan, snapshot->segments.at[snapshot_find(snapshot, held->line)]);
	for (uint32_t i = 0; i < held->claim.lines && text.len < MOST_BYTES; i++)
		TRY(scan_line(scan, (uint32_t)(held->line - scan->segment->id) + i, &text, err));
	return has_fixed_time(slice_head(buf_slice(&text), MOST_BYTES),
			      held->claim.time / MICROS + held->zone_shift);
}

/*
 * No file has a time later than its mtime, and a log's last time is its mtime. `ahead` is how far
 * its times are ahead of the other source's.
 */
static int guilt_by_mtime(int64_t last, int64_t mtime, int64_t ahead)
{
	const int64_t slack = (int64_t)5 * MINUTE * MICROS;
	int64_t gap = last == TIME_NONE ? INT64_MIN / 2 : last - mtime;

	if (llabs(gap) <= slack)
		return -1;
	return llabs(gap - ahead) <= slack || (gap > 0 && gap < ahead);
}

/* Whether the claim, as read, is at a submission, start or end as the suspect has them. */
static bool agrees_with(const struct job *job, const struct job_claim *held,
			const struct zone_suspect *suspect)
{
	int64_t time =
		held->claim.time + (int64_t)(held->zone_shift - suspect->held->zone_shift) * MICROS;

	vec_each(attempt, &job->attempts)
		for (enum job_number event = JOB_SUBMIT; event <= JOB_END; event++)
			if (is_near(time, attempt->numbers[event]))
				return true;
	return false;
}

/* Asks the job's other sources, such as the logs of its nodes. Each has one vote. */
static int find_allies(struct scan *scan, const struct job *job, struct zone_suspect *suspect,
		       const struct zone_suspect *rival, struct error *err)
{
	enum { MOST_READ = 16 };
	AUTO_FREE VEC(uint32_t) heard = { 0 };
	int is_right = 0;

	vec_push(&heard, suspect->held->author.source);
	vec_push(&heard, rival->held->author.source);
	vec_each(held, &job->claims) {
		if (held->weight != WEIGHT_FULL || claim_is_file(&held->claim) ||
		    held->claim.time == TIME_NONE || !agrees_with(job, held, suspect) ||
		    agrees_with(job, held, rival))
			continue;

		bool is_heard = false;

		vec_each(source, &heard)
			is_heard |= *source == held->author.source;
		if (is_heard)
			continue;
		vec_push(&heard, held->author.source);
		if (suspect->allies++ < MOST_READ && !is_right)
			TRY(is_right = states_its_zone(scan, held, err));
	}
	return is_right;
}

static int examine(const struct snapshot *snapshot, const struct job *job,
		   struct zone_suspect *suspect, const struct zone_suspect *rival,
		   struct error *err)
{
	const struct job_claim *held = suspect->held;
	int64_t ahead = (int64_t)(held->zone_shift - rival->held->zone_shift) * MICROS;
	AUTO_SCAN scan = { snapshot };
	AUTO_SOURCE source = { 0 };
	AUTO_ORIGIN origin = { 0 };
	struct source_file file;
	int is_right = find_allies(&scan, job, suspect, rival, err);

	if (!is_right)
		is_right = states_its_zone(&scan, held, err);
	TRY(is_right);
	TRY(source_get(snapshot, held->author.source, &source, err));
	source_add_as_word(&suspect->name, slice_of(source.name));
	suspect->guilt = -BY_TEXT * is_right;
	if (is_right || held->author.file >= source.files.len)
		return 0;
	TRY(source_file_get(snapshot, &source, held->author.file, &file, err));
	TRY(origin_get(snapshot, &source, held->author.file, &origin, err));

	AUTO_FREE struct read_options *options = options_decode(buf_slice(&origin.options));

	buf_adds(&suspect->zone, options->zone ? options->zone : "");
	suspect->guilt = BY_MTIME * guilt_by_mtime(file.times.last, origin.mtime, ahead);
	return 0;
}

static void add_side(struct buf *out, const struct zone_suspect *suspect)
{
	buf_printf(out, "in %.*s", FMT(buf_slice(&suspect->name)));
	if (suspect->zone.len)
		buf_printf(out, " (read as %.*s)", FMT(buf_slice(&suspect->zone)));
	if (suspect->allies)
		buf_printf(out, " and %zu other source%s", suspect->allies,
			   plural(suspect->allies));
}

/* The first is at least as guilty as the second. */
static void advise(struct buf *out, const struct job *job, const struct zone_suspect *first,
		   const struct zone_suspect *second)
{
	int32_t ahead = first->held->zone_shift - second->held->zone_shift;
	int lead = first->guilt - second->guilt;
	struct slice name = lead ? buf_slice(&first->name) : S("NAME");

	buf_printf(out, "The times of job %s are %s %s ", job->name,
		   human_duration((uint64_t)abs(ahead)).text, ahead > 0 ? "later" : "earlier");
	add_side(out, first);
	buf_adds(out, " than ");
	add_side(out, second);
	if (lead)
		buf_printf(out, ".\nSo %.*s was %sread in the wrong zone. ", FMT(name),
			   lead > BY_MAJORITY ? "" : "probably ");
	else
		buf_adds(out, ".\nSo one of the two was read in the wrong zone, but nothing tells "
			      "which. ");
	buf_printf(out, "To correct it, run `tallyfs rebuild STORE --source %.*s --tz ZONE`.\n",
		   FMT(name));
}

static const struct job_claim *claim_at(const struct job *job, uint64_t line)
{
	vec_each(held, &job->claims)
		if (held->line == line && held->claim.time != TIME_NONE)
			return held;
	return NULL;
}

/* Returns by how much the signs favour the source that it names, or 0. */
static int weigh_job(const struct snapshot *snapshot, const struct job *job, struct buf *out,
		     struct error *err)
{
	vec_each(held, &job->claims) {
		const struct job_claim *other =
			held->zone_shift ? claim_at(job, held->shifted_to) : NULL;
		AUTO(suspect_release) struct zone_suspect moved = { held };
		AUTO(suspect_release) struct zone_suspect kept = { other };

		if (!other)
			continue;
		TRY(examine(snapshot, job, &moved, &kept, err));
		TRY(examine(snapshot, job, &kept, &moved, err));
		moved.guilt += BY_MAJORITY * COMPARE(kept.allies, moved.allies);
		if (kept.guilt > moved.guilt)
			advise(out, job, &kept, &moved);
		else
			advise(out, job, &moved, &kept);
		return abs(kept.guilt - moved.guilt);
	}
	return 0;
}

int zone_advice_for_job(const struct snapshot *snapshot, const struct job *job, struct buf *out,
			struct error *err)
{
	TRY(weigh_job(snapshot, job->whole ? job->whole : job, out, err));
	return 0;
}

struct advice_search {
	const struct snapshot *snapshot;
	struct buf *out;
	size_t had;
	int lead; /* of the advice so far */
};

/* Only some of the jobs may be in a third source that decides. */
static int keep_surest(const struct job *job, void *context, struct error *err)
{
	struct advice_search *s = context;
	AUTO_BUF advice = { 0 };
	int lead = weigh_job(s->snapshot, job, &advice, err);

	TRY(lead);
	if (lead > s->lead || s->out->len == s->had) {
		s->out->len = s->had;
		buf_add(s->out, buf_slice(&advice));
		s->lead = lead;
	}
	return 0;
}

/*
 * The other source may cover only some of the jobs, so the sample is spread over all of the
 * segment's. Returns 1 if the segment has any.
 */
static int sample_segment(struct advice_search *s, const struct segment *segment,
			  uint64_t first_line, struct error *err)
{
	enum { SAMPLES = 8 };
	AUTO(facts_close_p) struct facts *facts = facts_of_segment(s->snapshot, FACT_JOB, segment);
	AUTO_FREE VEC(struct job_key) keys = { 0 };
	AUTO(arena_release) struct arena arena = { 0 };
	struct claim claim;
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		if (segment->id + fact.line < first_line || fact.key.len != JOB_KEY_BYTES ||
		    (keys.len && slice_eq(fact.key, job_key_slice(vec_last(&keys)))))
			continue;
		if (!keys.len && claim_decode(fact.key, fact.value, &arena, &claim) &&
		    claim.rank == RANK_GUESS)
			continue;
		vec_push(&keys, (struct job_key){ 0 });
		memcpy(vec_last(&keys)->bytes, fact.key.ptr, JOB_KEY_BYTES);
	}
	TRY(found);
	for (size_t i = 0, count = MIN(keys.len, SAMPLES); i < count; i++)
		TRY(jobs_at(s->snapshot, &keys.at[(keys.len - 1) * i / MAX(count - 1, 1)],
			    keep_surest, s, err));
	return keys.len > 0;
}

int zone_advice_for_lines(const struct snapshot *snapshot, uint64_t first_line, struct buf *out,
			  struct error *err)
{
	enum { MOST_SEGMENTS = 2 };
	struct advice_search search = { snapshot, out, out->len };
	size_t first = snapshot_find(snapshot, first_line);

	for (size_t i = snapshot->segments.len, left = MOST_SEGMENTS; i-- > first && left;) {
		if (!snapshot->segments.at[i]->sections[SECTION_FACTS + FACT_JOB].chunks)
			continue;

		int has_jobs = sample_segment(&search, snapshot->segments.at[i], first_line, err);

		TRY(has_jobs);
		left -= (size_t)has_jobs;
	}
	return 0;
}

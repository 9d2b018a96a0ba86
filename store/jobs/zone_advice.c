#include "jobs/zone_advice.h"

#include <inttypes.h>

#include "base/units.h"
#include "db/catalog/origin.h"
#include "facts/facts.h"
#include "ingest/options.h"
#include "parse/time/stamp.h"

/*
 * The weight of each sign. A zone that was given for one file suggests that the other needs it too.
 */
enum { BY_GIVEN_ZONE = 1, BY_MTIME = 4, BY_TEXT = 16 };

/* One of the two sources. */
struct zone_suspect {
	struct buf name;
	int guilt; /* above 0 if something says that its zone is wrong, below if that it is right */
};

static void suspect_release(struct zone_suspect *suspect)
{
	buf_release(&suspect->name);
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

/* `--source` decodes %XX, so the name can be pasted into a shell as it is printed. */
static void add_as_word(struct buf *out, struct slice name)
{
	for (size_t i = 0; i < name.len; i++) {
		if (is_word(name.ptr[i]) || slice_has(S("./-+@:,"), name.ptr[i]))
			buf_addc(out, name.ptr[i]);
		else
			buf_printf(out, "%%%02X", (unsigned char)name.ptr[i]);
	}
}

static int examine(const struct snapshot *snapshot, const struct job_claim *held, int64_t ahead,
		   struct zone_suspect *out, struct error *err)
{
	AUTO_SCAN scan = { snapshot };
	AUTO_SOURCE source = { 0 };
	AUTO_ORIGIN origin = { 0 };
	struct source_file file;
	int is_right = states_its_zone(&scan, held, err);

	TRY(is_right);
	TRY(source_get(snapshot, held->author.source, &source, err));
	add_as_word(&out->name, slice_of(source.name));
	out->guilt = -BY_TEXT * is_right;
	if (is_right || held->author.file >= source.files.len)
		return 0;
	TRY(source_file_get(snapshot, &source, held->author.file, &file, err));
	TRY(origin_get(snapshot, &source, held->author.file, &origin, err));

	AUTO_FREE struct read_options *options = options_decode(buf_slice(&origin.options));
	bool has_own_zone =
		options->zone && strcmp(options->zone, store_zone(snapshot->store)) != 0;

	out->guilt = BY_MTIME * guilt_by_mtime(file.times.last, origin.mtime, ahead) -
		     BY_GIVEN_ZONE * has_own_zone;
	return 0;
}

/* `ahead` is how far the first one's times are ahead, in seconds. */
static void advise(struct buf *out, const struct job *job, const struct zone_suspect *first,
		   const struct zone_suspect *second, int32_t ahead)
{
	struct slice name = buf_slice(&first->name);
	int lead = first->guilt - second->guilt;

	buf_printf(out, "%.*s has job %s %s %s than %.*s does, so %s was read in the wrong zone.\n",
		   (int)name.len, name.ptr, job->name, human_duration((uint64_t)abs(ahead)).text,
		   ahead > 0 ? "later" : "earlier", (int)second->name.len, second->name.at,
		   lead > BY_GIVEN_ZONE ? "it"
		   : lead               ? "probably it"
					: "one of them");
	if (!lead)
		name = S("NAME");
	buf_printf(out, "To correct that, run `tallyfs rebuild STORE --source %.*s --tz ZONE`.\n",
		   (int)name.len, name.ptr);
}

static const struct job_claim *claim_at(const struct job *job, uint64_t line)
{
	vec_each(held, &job->claims)
		if (held->line == line && held->claim.time != TIME_NONE)
			return held;
	return NULL;
}

int zone_advice_for_job(const struct snapshot *snapshot, const struct job *job, struct buf *out,
			struct error *err)
{
	job = job->whole ? job->whole : job;
	vec_each(held, &job->claims) {
		const struct job_claim *other =
			held->zone_shift ? claim_at(job, held->shifted_to) : NULL;
		AUTO(suspect_release) struct zone_suspect moved = { 0 };
		AUTO(suspect_release) struct zone_suspect kept = { 0 };

		if (!other)
			continue;

		int32_t ahead = held->zone_shift - other->zone_shift;

		TRY(examine(snapshot, held, (int64_t)ahead * MICROS, &moved, err));
		TRY(examine(snapshot, other, (int64_t)-ahead * MICROS, &kept, err));
		if (kept.guilt > moved.guilt)
			advise(out, job, &kept, &moved, -ahead);
		else
			advise(out, job, &moved, &kept, ahead);
		break;
	}
	return 0;
}

struct advice_search {
	const struct snapshot *snapshot;
	struct buf *out;
	size_t had;
};

static int advise_once(const struct job *job, void *context, struct error *err)
{
	const struct advice_search *s = context;

	return s->out->len > s->had ? 0 : zone_advice_for_job(s->snapshot, job, s->out, err);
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
	for (size_t i = 0, count = MIN(keys.len, SAMPLES); i < count && s->out->len == s->had; i++)
		TRY(jobs_at(s->snapshot, &keys.at[(keys.len - 1) * i / MAX(count - 1, 1)],
			    advise_once, s, err));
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

#include "jobs/why/job_line_set.h"

#include <inttypes.h>

#include "db/segment/stored_facts.h"
#include "db/snapshot/cached.h"
#include "facts/job/output_path.h"
#include "query/lineset.h"

struct job_line_set {
	struct shared shared;
	struct lineset lines, twice;
};

static void mark_claim(struct job_line_set *set, const struct claim *claim, uint32_t last)
{
	for (uint32_t line = last + 1 - MIN(MAX(claim->lines, 1), last + 1); line <= last; line++)
		lineset_add(lineset_has(&set->lines, line) ? &set->twice : &set->lines, line);
}

static int mark_claims(struct store *store, const struct segment *segment, struct job_line_set *set,
		       struct error *err)
{
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	int found = table_seek(&cursor, store, segment, SECTION_FACTS + FACT_JOB, S(""), err);

	lineset_none(&set->lines, segment);
	lineset_none(&set->twice, segment);
	for (; found > 0; found = table_next(&cursor, err)) {
		struct wire value = { cursor.value };
		uint64_t last = get_uint(&value);
		struct claim claim;

		if (value.bad || last >= segment->lines ||
		    !claim_decode(buf_slice(&cursor.key), value.in, NULL, &claim))
			return segment_damaged(store, segment, err);

		struct job_key own = job_key_of(&claim.id);

		/* Otherwise it is the copy under its raw id. */
		if (claim.rank != RANK_GUESS &&
		    slice_eq(job_key_slice(&own), buf_slice(&cursor.key)))
			mark_claim(set, &claim, (uint32_t)last);
	}
	return found;
}

/* Those that give only a SLUID, whose keys come first. */
static int mark_sluid_lines(const struct snapshot *snapshot, const struct segment *segment,
			    struct job_line_set *set, struct error *err)
{
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	struct fact fact;
	int found;

	while ((found = stored_fact_next(&cursor, snapshot, segment, FACT_JOB_PATH, &fact, err)) >
		       0 &&
	       fact.key.len && *fact.key.ptr == SLUID_OF_LINE)
		mark_claim(set, &(struct claim){ .lines = 1 }, fact.line);
	return MIN(found, 0);
}

static int job_line_set_of(const struct snapshot *snapshot, const struct segment *segment,
			   struct job_line_set **out, struct error *err)
{
	/* A merged segment has the id of its first part. */
	AUTO_CACHED place =
		cached_at(snapshot->store, CACHED_JOB_LINE_SET, "%" PRIu64 " %u %" PRIx64,
			  segment->id, segment->lines, (uint64_t)segment->salt);
	AUTO_DROP struct job_line_set *set = cached_get(&place);

	if (!set) {
		set = NEW(struct job_line_set);
		shared_init(&set->shared, free);
		TRY(mark_claims(snapshot->store, segment, set, err));
		TRY(mark_sluid_lines(snapshot, segment, set, err));
		cached_put(&place, set, sizeof(*set));
	}
	*out = TAKE(set);
	return 0;
}

int job_line_set_has(const struct snapshot *snapshot, uint64_t line, struct error *err)
{
	const struct segment *segment = snapshot->segments.at[snapshot_find(snapshot, line)];
	AUTO_DROP struct job_line_set *set = NULL;

	TRY(job_line_set_of(snapshot, segment, &set, err));
	return lineset_has(&set->lines, (uint32_t)(line - segment->id));
}

int job_line_set_shares(const struct snapshot *snapshot, uint64_t first, uint32_t count,
			struct error *err)
{
	const struct segment *segment = snapshot->segments.at[snapshot_find(snapshot, first)];
	uint32_t start = (uint32_t)(first - segment->id);
	AUTO_DROP struct job_line_set *set = NULL;

	TRY(job_line_set_of(snapshot, segment, &set, err));
	return lineset_next(&set->twice, start) < start + count;
}

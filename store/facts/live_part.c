#include "facts/live_part.h"

#include <inttypes.h>

#include "base/cancel.h"
#include "db/build/builder.h"
#include "db/segment/key_table.h"
#include "db/segment/segment_reader.h"
#include "db/snapshot/cached.h"
#include "db/snapshot/volume.h"
#include "facts/counter/filter_block.h"
#include "facts/job/claim.h"

static bool is_lost(const struct snapshot *snapshot, uint64_t line, int64_t *loss_time)
{
	int64_t death = snapshot_death(snapshot, line);

	*loss_time = MAX(*loss_time, death);
	return death;
}

bool claim_live_part(const struct snapshot *snapshot, struct fact *fact, struct buf *room,
		     int64_t *loss_time)
{
	AUTO(arena_release) struct arena arena = { 0 };
	uint64_t id = fact->segment->id;
	bool dead = is_lost(snapshot, id + fact->line, loss_time);
	struct claim claim;

	if (!claim_decode(fact->key, fact->value, &arena, &claim) || claim.lines < 2 ||
	    claim.lines > fact->line + 1)
		return !dead;
	if (dead && claim.kind != CLAIM_OUTPUT && claim.kind != CLAIM_COUNTERS)
		return false;

	struct range live = { fact->line + 1 - claim.lines, fact->line + 1 };

	while (live.start < live.end && is_lost(snapshot, id + live.start, loss_time))
		live.start++;
	while (live.start < live.end && is_lost(snapshot, id + live.end - 1, loss_time))
		live.end--;
	if (live.start == live.end)
		return false;
	if (live.end - live.start < claim.lines) {
		room->len = 0;
		claim_narrow(&claim, live.end - live.start, room);
		fact->value = buf_slice(room);
		fact->line = live.end - 1;
	}
	return true;
}

static const enum fact_table counter_tables[] = { FACT_RUN, FACT_VALUES, FACT_JOB_VALUES,
						  FACT_HOST_VALUES };

/* A source that has both live and dead lines in the segment, and counters. */
struct cut_source {
	uint32_t id;
	bool own_file;
	VEC(struct extent) extents;
	VEC(struct run_format {
		uint32_t line;
		char *name;
	}) formats;
};

struct live_counters {
	struct scan scan;
	VEC(struct cut_source) cuts; /* in order of id */
	struct sorter *facts;
	const struct cut_source *cut; /* of the block in hand */
	uint32_t line;                /* that the block is tied to */
	uint32_t last_live;           /* among the lines of its samples */
	struct error *err;
	int status;
};

static void live_counters_release(struct live_counters *r)
{
	vec_each(cut, &r->cuts) {
		vec_each(format, &cut->formats)
			free(format->name);
		vec_release(&cut->formats);
		vec_release(&cut->extents);
	}
	vec_release(&r->cuts);
	sorter_free_p(&r->facts);
	scan_release(&r->scan);
}

static bool is_dead(const struct live_counters *r, uint32_t line)
{
	return snapshot_is_dead(r->scan.snapshot, r->scan.segment->id, line);
}

/*
 * Whether an ingest replaced the line, as it does an unfinished one. What was read with such a line
 * is read again with its replacement.
 */
static bool was_replaced(const struct live_counters *r, uint32_t line)
{
	const struct dead_range *death =
		snapshot_dead_at(r->scan.snapshot, r->scan.segment->id + line);

	return death && !death->forgotten;
}

static int compare_extents(const void *a, const void *b)
{
	const struct extent *x = a;
	const struct extent *y = b;

	return x->source != y->source ? COMPARE(x->source, y->source) : COMPARE(x->start, y->start);
}

static int find_cuts(struct live_counters *r)
{
	AUTO_FREE VEC(struct extent) all = { 0 };

	TRY(scan_extents(&r->scan, r->err));
	vec_each(extent, &r->scan.extents)
		vec_push(&all, *extent);
	vec_sort(&all, compare_extents);
	for (size_t first = 0, end = 0; first < all.len; first = end) {
		struct cut_source cut = { all.at[first].source };
		bool seen[2] = { false, false };

		for (; end < all.len && all.at[end].source == cut.id; end++)
			for (uint32_t i = 0; i < all.at[end].count; i++)
				seen[is_dead(r, all.at[end].start + i)] = true;
		if (!seen[0] || !seen[1])
			continue;
		for (size_t i = first; i < end; i++)
			vec_push(&cut.extents, all.at[i]);
		vec_push(&r->cuts, cut);
	}
	return 0;
}

/* The source that a fact is about, or NULL unless it has both live and dead lines here. */
static struct cut_source *cut_of(const struct live_counters *r, enum fact_table table,
				 const struct fact *fact)
{
	uint64_t id = table == FACT_RUN || table == FACT_VALUES
			      ? get_fixed(&(struct wire){ fact->key }, RUN_KEY_BYTES)
			      : get_block_range(&(struct wire){ fact->value }).source;

	if (fact->segment->member)
		id += fact->segment->member->first_source;

	size_t at = partition_point(i, r->cuts.len, r->cuts.at[i].id < id);

	return at < r->cuts.len && r->cuts.at[at].id == id ? &r->cuts.at[at] : NULL;
}

/* Visits each fact of a table, also those of dead lines. */
static int each_fact(struct live_counters *r, enum fact_table table,
		     int (*visit)(struct live_counters *, enum fact_table, const struct fact *))
{
	AUTO(table_cursor_release) struct table_cursor cursor = { 0 };
	struct fact fact;
	int found;

	while ((found = stored_fact_next(&cursor, r->scan.snapshot, r->scan.segment, table, &fact,
					 r->err)) > 0)
		TRY(visit(r, table, &fact));
	return found;
}

/*
 * Notes a cut source's formats and whether it is a job's own file. Its blocks do not say so; only
 * its statistics and the index do.
 */
static int note_origin(struct live_counters *r, enum fact_table table, const struct fact *fact)
{
	struct cut_source *cut = cut_of(r, table, fact);

	if (cut && table == FACT_RUN)
		vec_push(&cut->formats,
			 (struct run_format){ fact->line,
					      slice_dup(get_text(&(struct wire){ fact->value })) });
	else if (cut)
		cut->own_file |= slice_ends(fact->key, S("\1"));
	return 0;
}

/*
 * The format of the block on this line, from the first statistics at or after it, which cover it.
 */
static const char *format_at(const struct cut_source *cut, uint32_t line)
{
	vec_each(format, &cut->formats)
		if (format->line >= line)
			return format->name;
	return vec_last(&cut->formats)->name;
}

/*
 * A sample goes with its first line, or with its block's line if the first is in another segment.
 * A replaced line has the number of its replacement, so the search goes back from the block.
 */
static bool sample_stays(void *context, const struct sample *sample)
{
	struct live_counters *r = context;
	uint64_t number = sample->line;
	const struct extent *extents = r->cut->extents.at;
	size_t at = partition_point(i, r->cut->extents.len, extents[i].start <= r->line);
	uint32_t line = r->line;

	while (at && extents[at - 1].number > number)
		at--;
	if (at-- && number - extents[at].number < extents[at].count)
		line = extents[at].start + (uint32_t)(number - extents[at].number);
	if (is_dead(r, line))
		return false;
	r->last_live = MAX(r->last_live, line);
	return true;
}

static void add_sifted(void *context, enum fact_table table, struct slice key, struct slice value)
{
	struct live_counters *r = context;

	if (r->status >= 0)
		r->status = builder_queue_fact(r->facts, table,
					       is_dead(r, r->line) ? r->last_live : r->line, key,
					       value, r->err);
}

static int copy_fact(struct live_counters *r, enum fact_table table, const struct fact *fact)
{
	r->cut = cut_of(r, table, fact);
	if (!r->cut || !r->cut->formats.len)
		return builder_queue_fact(r->facts, table, fact->line, fact->key, fact->value,
					  r->err);
	if (table != FACT_VALUES || was_replaced(r, fact->line))
		return 0;

	const struct sample_filter filter = { slice_of(format_at(r->cut, fact->line)),
					      r->cut->own_file, sample_stays, add_sifted, r };

	TRY(cancel_check(r->err));
	r->line = fact->line;
	r->last_live = 0;
	if (!filter_block(&filter, fact->key, fact->value))
		return segment_damaged(r->scan.snapshot->store, fact->segment, r->err);
	return r->status;
}

static void stand_in_free(void *object)
{
	buf_release(&((struct segment *)object)->copy);
	free(object);
}

/*
 * Makes the stand-in for the scan's segment. Leaves it without lines if no source with counters is
 * cut.
 */
static int build(struct live_counters *r, struct segment *out)
{
	const struct segment *segment = r->scan.segment;
	AUTO(chunk_writer_release) struct chunk_writer w = { 0 };
	bool any = false;

	TRY(find_cuts(r));
	TRY(r->cuts.len ? each_fact(r, FACT_RUN, note_origin) : 0);
	vec_each(cut, &r->cuts)
		any |= cut->formats.len > 0;
	if (!any)
		return 0;
	TRY(each_fact(r, FACT_JOB_VALUES, note_origin));
	r->facts = sorter_new(SORTER_MEMORY);
	for (size_t i = 0; i < COUNT_OF(counter_tables); i++)
		TRY(each_fact(r, counter_tables[i], copy_fact));
	out->salt = w.segment.salt = ~segment->salt - segment->id * SEGMENT_LINES -
				     snapshot_live_lines(r->scan.snapshot, segment);
	TRY(builder_write_facts(&w, r->facts, r->err));
	memcpy(out->sections, w.segment.sections, sizeof(out->sections));
	buf_set(&out->copy, buf_slice(&w.value));
	out->id = segment->id;
	out->lines = segment->lines;
	return 0;
}

static int stand_in_get(const struct snapshot *snapshot, const struct segment *segment,
			uint32_t live, const struct segment **out, struct error *err)
{
	/* Dead lines never come back, so the count of live ones tells which they are. */
	AUTO_CACHED place =
		cached_at(snapshot->store, CACHED_STAND_IN, "%" PRIx64 " %" PRIx64 " %" PRIu32,
			  segment->salt, segment->id, live);

	*out = cached_get(&place);
	if (*out)
		return 0;

	AUTO(live_counters_release) struct live_counters r = { { snapshot }, .err = err };
	AUTO_DROP struct segment *stand_in = NEW(struct segment);

	shared_init(&stand_in->shared, stand_in_free);
	scan_segment(&r.scan, segment);
	TRY(build(&r, stand_in));
	cached_put(&place, stand_in, sizeof(*stand_in) + stand_in->copy.cap);
	*out = TAKE(stand_in);
	return 0;
}

int table_live_part(const struct snapshot *snapshot, const struct segment *segment,
		    enum fact_table table, const struct segment **out, struct error *err)
{
	AUTO_DROP const struct segment *stand_in = NULL;

	for (size_t i = 0; i < COUNT_OF(counter_tables); i++) {
		uint32_t live =
			table == counter_tables[i] ? snapshot_live_lines(snapshot, segment) : 0;

		if (live && live < segment->lines)
			TRY(stand_in_get(snapshot, segment, live, &stand_in, err));
	}
	*out = shared_hold(stand_in && stand_in->lines ? stand_in : segment);
	return 0;
}

int copy_live_facts(const struct snapshot *snapshot, const struct segment *segment,
		    enum fact_table table, const uint32_t *places, struct sorter *out,
		    struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_of_segment(snapshot, table, segment);
	bool has_dead = snapshot_live_lines(snapshot, segment) < segment->lines;
	AUTO_BUF shorter = { 0 };
	struct fact fact;
	int found;

	for (; (found = facts_next(facts, &fact, err)) > 0; shorter.len = 0) {
		if (!places[fact.line])
			continue;
		if (has_dead && table_has_claims(table) &&
		    claim_shorten(fact.key, fact.value, fact.line, places, &shorter))
			fact.value = buf_slice(&shorter);
		TRY(builder_queue_fact(out, table, places[fact.line] - 1, fact.key, fact.value,
				       err));
	}
	return found;
}

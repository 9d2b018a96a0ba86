#include "upkeep/check/salvage.h"

#include "db/build/message_shapes.h"
#include "db/catalog/templates.h"
#include "db/segment/line_stamps.h"
#include "facts/facts.h"
#include "facts/job/claim.h"
#include "facts/job/span.h"
#include "text/templates/miner.h"

void salvage_release(struct salvage *s)
{
	miner_free(s->miner);
	source_release(&s->found);
	vec_release(&s->orphans);
}

/* Gives 1 for damage that is to be worked around, and 0 for success. */
static int is_missing(struct salvage *s, int status)
{
	if (!s || status != -EIO)
		return MIN(status, 0);
	s->changed = true;
	return 1;
}

static int mine_again(struct salvage *s, struct scan *scan, uint32_t *columns, struct error *err)
{
	AUTO(intern_release) struct interner shapes = { 0 };
	AUTO_BUF shape = { 0 };
	uint8_t standing = standing_of(columns[COLUMN_HEADER], columns[COLUMN_FLAGS] & FLAG_LEVEL);
	struct slice message;

	if (!s->miner)
		TRY(templates_miner(scan->snapshot, &s->miner, err));
	TRY(scan_message(scan, columns[COLUMN_MESSAGE], &message, err));
	shape_of_message(message, &shape);
	intern(&shapes, buf_slice(&shape));
	miner_assign(s->miner, &shapes, &(uint32_t){ 1 }, &standing, &columns[COLUMN_TEMPLATE]);
	columns[COLUMN_TEMPLATE]++;
	return 0;
}

/* The columns before it are filled in. What cannot be derived becomes 0, which means unknown. */
static int replace_value(struct salvage *s, struct scan *scan, uint32_t line, enum column column,
			 uint32_t *columns, struct error *err)
{
	AUTO_BUF text = { 0 };

	if (column == COLUMN_TEMPLATE)
		return mine_again(s, scan, columns, err);
	if (column == COLUMN_SECONDS)
		columns[COLUMN_FLAGS] &= ~(uint32_t)FLAG_BORROWED_TIME;
	TRY(scan_line(scan, line, &text, err));
	columns[column] = column == COLUMN_LENGTH ? (uint32_t)text.len : 0;
	return 0;
}

int salvage_line(struct salvage *s, struct scan *scan, uint32_t line, struct line_record *out,
		 struct error *err)
{
	struct store *store = scan->snapshot->store;
	const struct segment *segment = scan->segment;

	for (enum column c = 0; c < COLUMN_COUNT; c++) {
		int missing = is_missing(s, scan_value(scan, c, line, &out->columns[c], err));

		TRY(missing > 0 ? replace_value(s, scan, line, c, out->columns, err) : missing);
	}

	/* No line's time is later, and no other segment has these serials. */
	int missing = is_missing(s, line_batch_time(store, segment, line, &out->batch_time, err));

	TRY(missing);
	if (missing)
		out->batch_time = segment->batch_time;
	missing = is_missing(s, line_serial(store, segment, line, &out->serial, err));
	if (missing > 0)
		out->serial = segment->serial + line;
	return MIN(missing, 0);
}

int salvage_extents(struct salvage *s, struct scan *scan, struct error *err)
{
	int missing = is_missing(s, scan_extents(scan, err));

	if (missing <= 0)
		return missing;

	struct source *found = &s->found;
	uint32_t id = scan->snapshot->source_count;

	if (!found->name)
		*found = (struct source){ id, xprintf("lost+found.%u", id),
					  xprintf("lost+found.%u", id), xstrdup("text"), 1 };
	vec_push(&scan->extents,
		 (struct extent){ 0, scan->segment->lines, id, 0, found->lines + 1 });
	vec_push(&s->orphans, scan->segment);
	found->lines += scan->segment->lines;
	found->live_lines += snapshot_live_lines(scan->snapshot, scan->segment);
	return 0;
}

bool salvage_moved(const struct salvage *s, uint64_t line)
{
	vec_each(segment, &s->orphans)
		if (line - (*segment)->id < (*segment)->lines)
			return true;
	return false;
}

static bool fact_decodes(enum fact_table table, const struct fact *fact)
{
	AUTO(arena_release) struct arena arena = { 0 };
	struct claim claim;
	struct job_span span;

	if (table == FACT_JOB)
		return claim_decode(fact->key, fact->value, &arena, &claim);
	return table != FACT_JOB_SPAN || span_decode(fact->key, fact->value, &span);
}

int facts_are_sound(const struct scan *scan, enum fact_table table, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_of_segment(scan->snapshot, table, scan->segment);
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0)
		if (!fact_decodes(table, &fact))
			return 0;
	return found == -EIO ? 0 : found ? found : 1;
}

int salvage_facts(struct salvage *s, struct scan *scan, struct error *err)
{
	enum {
		ALL = (1 << FACT_TABLES) - 1,
		JOBS = 1 << FACT_JOB | 1 << FACT_JOB_USER | 1 << FACT_JOB_SPAN,
		MANUALS = 1 << FACT_MANUAL,
		COUNTERS = ALL & ~JOBS & ~MANUALS
	};

	if (!s)
		return ALL;

	/* The keys of the others have sources. */
	int kept = salvage_moved(s, scan->segment->id) ? JOBS : ALL;

	for (enum fact_table table = 0; table < FACT_TABLES; table++) {
		int bit = 1 << table;
		int sound = kept & bit ? facts_are_sound(scan, table, err) : 1;

		TRY(sound);
		s->changed |= !sound;
		if (!sound)
			kept &= ~(bit & JOBS ? JOBS : bit & MANUALS ? MANUALS : COUNTERS);
	}
	return kept;
}

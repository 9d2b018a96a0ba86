/* A rebuild's steps on the workers' threads: reading stored lines, and stamping the new ones. */
#include "db/index/index_keeper.h"
#include "db/segment/segment_hashes.h"
#include "facts/live_part.h"
#include "upkeep/check/verify.h"
#include "upkeep/rebuild/rebuilder.h"

void deferred_free(struct deferred_lines *deferred)
{
	if (!deferred)
		return;
	vec_release(&deferred->runs);
	free(deferred);
}

DEFINE_AUTO(struct deferred_lines, deferred_free);

static int copy_whole(const struct rebuilder *r, const struct segment *segment,
		      struct chunk_writer *out, struct error *err)
{
	struct store *store = r->snapshot->store;

	/* Hosts and templates are always read, as the copy keeps only those that are used. */
	for (enum section_id id = 0; id < SECTION_COUNT; id++)
		for (uint32_t i = 0; i < segment->sections[id].chunks; i++)
			if (r->order->verifies || id == SECTION_HOSTS || id == SECTION_TEMPLATES)
				TRY(chunk_read(store, segment, id, i, &out->value, err));
	out->segment = segment_descriptor(segment);
	return segment_value(store, segment, &out->value, err);
}

/* A bit for each table of facts that a repair can keep. Related tables go together. */
static int sound_tables(struct rebuilder *r, const struct scan *scan, bool has_no_origin,
			struct error *err)
{
	enum {
		ALL = (1 << FACT_TABLES) - 1,
		JOBS = 1 << FACT_JOB | 1 << FACT_JOB_USER | 1 << FACT_JOB_PATH,
		MANUALS = 1 << FACT_MANUAL,
		NODES = 1 << FACT_NODE,
		COUNTERS = ALL & ~JOBS & ~MANUALS & ~NODES
	};
	int kept = has_no_origin ? JOBS | NODES : ALL; /* the keys of the others have sources */

	for (enum fact_table table = 0; r->order->repairs && table < FACT_TABLES; table++) {
		int bit = 1 << table;
		int sound = kept & bit ? facts_are_sound(scan, table, err) : 1;

		TRY(sound);
		if (sound)
			continue;
		kept &= ~(bit & JOBS ? JOBS : bit & COUNTERS ? COUNTERS : bit);
		r->moves_all_mtimes = true;
	}
	return kept;
}

/* Copies the facts of those runs that keep theirs. All the runs lie in the scan's segment. */
static int keep_facts(struct rebuilder *r, struct scan *scan, const struct deferred_run *runs,
		      size_t count, struct batch *batch, struct error *err)
{
	AUTO_FREE uint32_t *places = xcalloc(scan->segment->lines, sizeof(*places));
	bool any = false;

	for (const struct deferred_run *run = runs; run < runs + count; run++) {
		for (uint32_t line = run->lines.start; run->keeps_facts && line < run->lines.end;
		     line++)
			places[line] = run->at + line - run->lines.start + 1;
		any |= run->keeps_facts;
	}

	int tables = any ? sound_tables(r, scan, runs->has_no_origin, err) : 0;

	TRY(tables);
	for (enum fact_table table = 0; table < FACT_TABLES; table++)
		if (tables >> table & 1)
			TRY(copy_live_facts(r->snapshot, scan->segment, table, places, batch->facts,
					    err));
	if (tables >> FACT_VALUES & 1 && scan->segment->untimed && !r->order->repairs)
		TRY(date_samples(scan, places, batch, err));
	return 0;
}

/* Until the text has stopped moving, only the lengths of its lines are set. */
static int load_run(struct rebuilder *r, struct scan *scan, const struct deferred_run *run,
		    struct batch *batch, struct error *err)
{
	struct buf *text = &batch->deferred_text;

	scan_segment(scan, run->segment);
	for (uint32_t line = run->lines.start, at = run->at; line < run->lines.end; line++, at++) {
		size_t start = text->len;
		int status = scan_stored_line(scan, line, text, &batch->was[at], err);

		TRY(status);
		if (status)
			r->moves_all_mtimes = true;
		batch->lines[at].len = text->len - start - 1;
	}
	return 0;
}

int load_deferred(void *rebuilder, struct batch *batch, struct chunk_writer *whole,
		  struct error *err)
{
	struct rebuilder *r = rebuilder;
	AUTO(deferred_free_p) struct deferred_lines *deferred = TAKE(batch->deferred);
	AUTO_SCAN scan = { r->snapshot, .salvages = r->order->repairs };

	/* A batch has room for its text in two places, and most need only one. */
	if (!batch->text.len)
		buf_release(&batch->text);
	if (!deferred) {
		buf_release(&batch->deferred_text);
		return 0;
	}
	if (deferred->whole) {
		/* The writer would find them, but it has only one thread. */
		scan_segment(&scan, deferred->whole);
		if (index_suits_copy(r->snapshot) && scan_hashes(&scan, &whole->hashes, err) < 0)
			whole->hashes.len = 0;
		return copy_whole(r, deferred->whole, whole, err);
	}
	batch->deferred_text.len = 0;
	buf_room(&batch->deferred_text, batch->deferred_bytes + batch->deferred_bytes / 8);
	for (size_t first = 0, i = 0; i < deferred->runs.len; i++) {
		const struct deferred_run *runs = deferred->runs.at;

		TRY(load_run(r, &scan, &runs[i], batch, err));
		if (i + 1 < deferred->runs.len && runs[i + 1].segment == runs[i].segment)
			continue;
		TRY(keep_facts(r, &scan, runs + first, i + 1 - first, batch, err));
		first = i + 1;
	}

	const char *text = batch->deferred_text.at;

	vec_each(run, &deferred->runs) {
		for (uint32_t at = run->at; at < run->at + run->lines.end - run->lines.start;
		     at++) {
			batch->lines[at].ptr = text;
			text += batch->lines[at].len + 1;
		}
	}
	return 0;
}

static bool has_changed(const struct parsed_line *now, uint32_t template,
			const struct stored_line *was)
{
	return now->seconds != was->seconds || (was->seconds && now->nanos != was->nanos) ||
	       now->host != was->host || now->level != was->level || template != was->template;
}

void stamp_lines(void *rebuilder, const struct batch *batch, const struct builder *builder,
		 struct chunk_writer *segment)
{
	struct rebuilder *r = rebuilder;
	AUTO(stamp_writer_release) struct stamp_writer stamps = { 0 };
	uint64_t changed = 0;

	vec_each(part, &batch->parts) {
		for (uint32_t i = part->start; i < part->start + part->count; i++) {
			struct line_stamp stamp = batch->was[i].stamp;

			if (part->feed->is_changed ||
			    has_changed(&batch->parsed[i], builder_template(builder, i),
					&batch->was[i])) {
				stamp.reread_time = r->now;
				changed++;
			}
			stamps_add(&stamps, i, &stamp);
		}
	}
	stamps_write(&stamps, segment);
	r->report->lines_changed += changed;
}

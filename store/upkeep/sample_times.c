#include "upkeep/sample_times.h"

#include "db/catalog/source.h"
#include "db/segment/chunk.h"
#include "facts/counter/filter_block.h"
#include "facts/facts.h"
#include "formats/reader.h"

#define NEVER INT64_MAX

struct block_walk {
	struct scan *scan;
	int64_t *times;
	const struct extent *extent; /* that holds `last` */
	uint32_t first, last;        /* the block's lines */
};

static bool note_sample(void *context, const struct sample *sample)
{
	struct block_walk *w = context;
	uint32_t line = scan_line_numbered(w->scan, w->extent, sample->line, w->last);

	w->times[line] = MAX(w->times[line], sample->time == TIME_NONE ? NEVER : sample->time);
	w->first = MIN(w->first, line);
	return false;
}

static void fill_gaps(const struct block_walk *w)
{
	const struct extent *e = w->extent;
	int64_t time = TIME_NONE;

	while (e->start > w->first)
		e--;
	for (; e <= w->extent; e++) {
		if (e->source != w->extent->source)
			continue;
		for (uint32_t line = MAX(e->start, w->first);
		     line < e->start + e->count && line <= w->last; line++) {
			time = w->times[line] == TIME_NONE ? time : w->times[line];
			w->times[line] = time;
		}
	}
}

static int note_block(struct block_walk *w, const struct fact *fact, struct source *source,
		      struct error *err)
{
	const struct snapshot *snapshot = w->scan->snapshot;

	w->first = w->last = fact->line;
	TRY(scan_extent_of(w->scan, fact->line, &w->extent, err));
	if (!filter_block(&(struct sample_filter){ .stays = note_sample, .context = w }, fact->key,
			  fact->value))
		return segment_damaged(snapshot->store, fact->segment, err);
	if (!source->name || source->id != w->extent->source)
		TRY(source_get(snapshot, w->extent->source, source, err));

	const struct reader *reader = reader_named(source->format);

	if (reader && reader->kind == READS_COUNTERS)
		fill_gaps(w);
	return 0;
}

int sample_times(struct scan *scan, int64_t *times, struct error *err)
{
	const struct segment *segment = scan->segment;
	AUTO(facts_close_p)
	struct facts *facts = facts_of_segment(scan->snapshot, FACT_VALUES, segment);
	struct block_walk walk = { scan, times };
	AUTO_SOURCE source = { 0 };
	struct fact fact;
	int found;

	for (uint32_t line = 0; line < segment->lines; line++)
		times[line] = TIME_NONE;
	while ((found = facts_next(facts, &fact, err)) > 0)
		TRY(note_block(&walk, &fact, &source, err));
	for (uint32_t line = 0; line < segment->lines; line++)
		times[line] = times[line] == NEVER ? TIME_NONE : times[line];
	return found;
}

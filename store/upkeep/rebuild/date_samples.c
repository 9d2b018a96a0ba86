/*
 * Format 1 gave times to samples but not to their lines. Most files of counters are read again by
 * the upgrade, which mends that. For one that is kept, because its zone or its columns are not
 * known, the lines take their times from the stored samples, so that they too can expire.
 */
#include "facts/counter/filter_block.h"
#include "facts/facts.h"
#include "upkeep/rebuild/rebuilder.h"

struct sample_dating {
	struct scan *scan;
	const uint32_t *places;
	struct batch *batch;
	const struct extent *extent; /* of the block's last line */
	uint32_t last;
};

static bool date_line(void *context, const struct sample *sample)
{
	const struct sample_dating *d = context;
	uint32_t place = d->places[scan_line_numbered(d->scan, d->extent, sample->line, d->last)];

	if (!place || sample->time < MICROS || sample->time / MICROS > UINT32_MAX)
		return false;

	const part_list *parts = &d->batch->parts;
	struct stored_line *was = &d->batch->was[place - 1];
	struct file_part *part =
		&parts->at[partition_point(i, parts->len, parts->at[i].start < place) - 1];
	const struct reader *reader = reader_named(part->feed->record.format);

	if (was->seconds || was->fraction_text.len || !reader || reader->kind != READS_COUNTERS)
		return false;
	was->seconds = (uint32_t)(sample->time / MICROS);
	was->nanos = (uint32_t)(sample->time % MICROS * 1000);
	was->has_own_time = true;
	if (!part->dated.lines++)
		part->dated.first = part->dated.last = sample->time;
	time_span_add(&part->dated.first, &part->dated.last, sample->time);
	return false;
}

int date_samples(struct scan *scan, const uint32_t *places, struct batch *batch, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_of_segment(scan->snapshot, FACT_VALUES, scan->segment);
	struct sample_dating dating = { scan, places, batch };
	const struct sample_filter filter = { .stays = date_line, .context = &dating };
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		dating.last = fact.line;
		TRY(scan_extent_of(scan, fact.line, &dating.extent, err));
		if (!filter_block(&filter, fact.key, fact.value))
			return segment_damaged(scan->snapshot->store, fact.segment, err);
	}
	return found;
}

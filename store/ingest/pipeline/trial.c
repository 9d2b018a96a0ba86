#include "ingest/pipeline/trial.h"

size_t feed_try(struct feed *feed, struct slice text, uint64_t first_number, bool ends_file,
		struct batch *batch)
{
	struct receipt earlier = batch_empty(batch);
	struct offer offer = { .first_number = first_number };
	struct slice rest = text;
	IN_ZONE(feed->zone);

	receipt_release(&earlier);
	while (offer.count < SEGMENT_LINES && slice_next(&rest, '\n', &batch->lines[offer.count]))
		offer.count++;
	offer.last = ends_file && !rest.len;
	offer.stuck = offer.count == SEGMENT_LINES || text.len > LINE_LIMIT;
	memset(batch->infos, 0, offer.count * sizeof(*batch->infos));

	struct file_part *part = batch_part(batch, feed, first_number, &(struct reach){ 0 });
	struct sink sink = { batch, part };

	batch->count = part->count = batch_offer(batch, part, &offer);
	for (; sink.line < batch->count; sink.line++)
		feed_parse(feed, batch->lines[sink.line], &batch->infos[sink.line], &sink);
	return batch->count ? (size_t)(slice_end(batch->lines[batch->count - 1]) + 1 - text.ptr)
			    : 0;
}

#include "ingest/pipeline/batch.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "db/build/builder.h"

struct batch *batch_new(void)
{
	struct batch *batch = NEW(struct batch);

	batch->lines = xrealloc(NULL, SEGMENT_LINES, sizeof(*batch->lines));
	batch->infos = xrealloc(NULL, SEGMENT_LINES, sizeof(*batch->infos));
	batch->parsed = xrealloc(NULL, SEGMENT_LINES, sizeof(*batch->parsed));
	batch->facts = sorter_new(SORTER_MEMORY);
	return batch;
}

/* Huge pages spare the reader its page faults. A short text does not reach them. */
void batch_reserve(struct batch *batch, size_t bytes)
{
	enum { HUGE_PAGE = 2 << 20, SHORT_TEXT = 1 << 20, ORDINARY_TEXT = 16 << 20 };
	struct buf *text = &batch->text;

	bytes += TEXT_SLACK;
	if (bytes <= text->cap)
		return;
	buf_room(text, bytes - text->len);

	size_t start = SHORT_TEXT + -((uintptr_t)text->at + SHORT_TEXT) % HUGE_PAGE;

	/* The advice splits the mapping, which then cannot grow for a long line without a copy. */
	if (start + HUGE_PAGE <= bytes && bytes <= ORDINARY_TEXT)
		madvise(text->at + start, (bytes - start) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

void receipt_release(struct receipt *receipt)
{
	vec_each(part, &receipt->parts) {
		shared_drop(part->feed);
		buf_release(&part->warning_text);
	}
	vec_release(&receipt->parts);
}

struct receipt batch_empty(struct batch *batch)
{
	struct receipt receipt = { batch->parts, batch->count, batch->full };

	sorter_free(batch->facts);
	batch->facts = sorter_new(SORTER_MEMORY);
	intern_release(&batch->new_hosts);
	batch->parts = (part_list){ 0 };
	batch->text.len = batch->deferred_bytes = batch->count = 0;
	batch->failure.code = 0;
	return receipt;
}

void batch_free(struct batch *batch)
{
	struct receipt receipt = batch_empty(batch);

	receipt_release(&receipt);
	sorter_free(batch->facts);
	buf_release(&batch->text);
	buf_release(&batch->deferred_text);
	free(batch->lines);
	free(batch->infos);
	free(batch->parsed);
	free(batch->was);
	free(batch);
}

struct file_part *batch_part(struct batch *batch, struct feed *feed, uint64_t number,
			     const struct reach *reach)
{
	const struct file_part *last = batch->parts.len ? vec_last(&batch->parts) : NULL;

	if (!last || last->feed != feed || last->number + last->count != number)
		vec_push(&batch->parts,
			 (struct file_part){ .feed = shared_hold(feed),
					     .start = batch->count,
					     .number = number,
					     .file_line = batch->was ? number : reach->lines + 1,
					     .reach = *reach });
	return vec_last(&batch->parts);
}

uint32_t batch_offer(struct batch *batch, struct file_part *part, const struct offer *offer)
{
	const struct feed *feed = part->feed;

	if (!feed->plan.recorder || !offer->count)
		return offer->count;

	int64_t first = (int64_t)batch->count - (int64_t)offer->old;
	struct sink sink = { batch, part, first, first, batch->count };
	struct window window = { batch->lines + batch->count,
				 plan_records_infos(&feed->plan) ? batch->infos + batch->count
								 : NULL,
				 offer->count,
				 offer->first_number,
				 offer->last,
				 offer->ahead };
	IN_ZONE(feed->zone);

	if (window.infos)
		memset(window.infos, 0, offer->count * sizeof(*window.infos));

	size_t done = plan_read(&feed->plan, feed->recorder_state, &window, &sink);

	if (!done && offer->stuck) {
		sink_line(&sink, 0);
		sink_warn(&sink,
			  "a record of more than 65,536 lines or 64 MiB is stored only as text");
	}
	return offer->last || (!done && offer->stuck) ? offer->count : (uint32_t)done;
}

void sink_line(struct sink *sink, size_t index)
{
	sink->line = sink->first + (int64_t)index;
}

void sink_shift(struct sink *sink, int64_t lines)
{
	sink->first += lines;
}

void sink_fact(struct sink *sink, enum fact_table table, struct slice key, struct slice value)
{
	struct batch *batch = sink->batch;

	if (sink->line >= sink->floor && !batch->failure.code)
		builder_queue_fact(batch->facts, table, (uint32_t)sink->line, key, value,
				   &batch->failure);
}

uint32_t sink_reach(const struct sink *sink)
{
	return (uint32_t)MAX(sink->line - sink->part->start + 1, 1);
}

bool sink_listens(const struct sink *sink)
{
	return sink->line >= sink->floor;
}

void sink_warn(struct sink *sink, const char *fmt, ...)
{
	struct file_part *part = sink->part;
	va_list args;

	if (sink->line < sink->floor || part->warnings++ >= WARNINGS_SHOWN)
		return;

	struct buf *text = &part->warning_text;

	buf_printf(
		text, "%s:%" PRIu64 ": ", part->feed->path,
		feed_file_line(part->feed, part->file_line + (uint64_t)sink->line - part->start));
	va_start(args, fmt);
	buf_vprintf(text, fmt, args);
	va_end(args);
	buf_addc(text, '\0');
}

void report_say(struct ingest_report *report, enum severity severity, const char *fmt, ...)
{
	AUTO_BUF text = { 0 };
	va_list args;

	va_start(args, fmt);
	buf_vprintf(&text, fmt, args);
	va_end(args);
	report->warnings += severity == SEVERITY_WARNING;
	report->failures += severity == SEVERITY_FAILURE;
	if (report->say)
		report->say(report->context, severity, buf_string(&text));
}

/* The lines that a summary quotes. */
#include <inttypes.h>

#include "fs/views/event.h"
#include "fs/views/rows.h"
#include "fs/views/screen.h"
#include "fs/views/summary.h"
#include "text/journal_entry.h"

enum { ANY_LEVEL = -1, TEXT_ROWS = 3, SOURCE_COLUMNS = 28 };

/* Times are unsigned here, which puts TIME_NONE after all others. */
struct example {
	int level;
	uint64_t time; /* only a line before this is better */
	const struct segment *segment;
	uint32_t line;
};

static int search_page(struct example *best, struct scan *scan, const struct lineset *set,
		       uint32_t page, struct error *err)
{
	const uint32_t *seconds;
	const uint32_t *flags;

	TRY(scan_page(scan, COLUMN_SECONDS, page, &seconds, err));
	TRY(scan_page(scan, COLUMN_FLAGS, page, &flags, err));
	page_each(line, set, page) {
		size_t i = line % PAGE_LINES;
		uint32_t nanos;

		if ((uint64_t)time_from_columns(seconds[i], 0) >= best->time ||
		    (best->level != ANY_LEVEL && (int)(flags[i] & FLAG_LEVEL) != best->level))
			continue;
		TRY(scan_value(scan, COLUMN_NANOS, (uint32_t)line, &nanos, err));

		uint64_t time = (uint64_t)time_from_columns(seconds[i], nanos);

		if (time < best->time)
			*best = (struct example){ best->level, time, scan->segment,
						  (uint32_t)line };
	}
	return 0;
}

/* Finds the line of its level that `timeline` has first. */
static int search(struct example *best, const struct summary *s, struct scan *scan,
		  struct error *err)
{
	uint64_t earliest = (uint64_t)s->histogram.total.first;
	struct lineset set;

	for (size_t span = 0; span < s->selection->spans.len; span++) {
		const struct segment *segment = s->selection->spans.at[span].segment;

		if (MAX((uint64_t)segment->min_time, earliest) >= best->time ||
		    (best->level != ANY_LEVEL && !segment->level_lines[best->level]))
			continue;
		TRY(selection_span(s->selection, span, scan, &set, err));
		for (uint32_t page = 0; page < segment_pages(segment); page++)
			if (lineset_page_any(&set, page))
				TRY(search_page(best, scan, &set, page, err));
	}
	return 0;
}

static int quote(struct buf *out, const char *heading, const struct example *example,
		 struct scan *scan, struct error *err)
{
	AUTO_BUF source = { 0 };
	AUTO_BUF text = { 0 };
	struct event event;

	scan_segment(scan, example->segment);
	TRY(event_read(scan, example->line, &event, err));
	TRY(source_name(scan->snapshot, event.source, &source, err));
	TRY(scan_line(scan, example->line, &text, err));
	journal_entry_shorten(&text, 0);
	buf_printf(out, "%s  ", heading);
	screen_fit_end(out, buf_slice(&source), SOURCE_COLUMNS);
	buf_printf(out, ":%" PRIu64, event.number);
	if (event.time != TIME_NONE)
		buf_printf(out, "  %s", moment_label(event.time / MICROS).text);
	buf_addc(out, '\n');
	screen_wrap(out, slice_trim(buf_slice(&text)), 2, TEXT_ROWS);
	return 0;
}

int summary_add_examples(const struct summary *s, struct buf *out, struct error *err)
{
	AUTO_SCAN scan = { s->selection->snapshot };
	struct example first = { ANY_LEVEL, (uint64_t)s->histogram.total.first + 1 };
	struct example worst = { LEVEL_FATAL, UINT64_MAX };

	while (worst.level >= LEVEL_WARNING && !s->histogram.groups.levels.at[worst.level].lines)
		worst.level--;
	TRY(search(&first, s, &scan, err));
	if (worst.level >= LEVEL_WARNING)
		TRY(search(&worst, s, &scan, err));
	if (!first.segment)
		return 0;
	buf_addc(out, '\n');
	TRY(quote(out, "First", &first, &scan, err));
	if (!worst.segment || (worst.segment == first.segment && worst.line == first.line))
		return 0;
	return quote(out, "Worst", &worst, &scan, err);
}

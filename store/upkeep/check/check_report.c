/* Says what a fault touches in the user's terms: sources, line numbers and times. */
#include <inttypes.h>

#include "base/escape.h"
#include "base/units.h"
#include "base/zone.h"
#include "db/catalog/source.h"
#include "upkeep/check/check_parts.h"

enum { SOURCES_SHOWN = 1000 };

/* Reports a fault in one line, which may quote the user's text. */
static void report_fault(struct check_report *report, const char *message)
{
	AUTO_BUF text = { 0 };

	escape_terminal(&text, slice_of(message));
	buf_addc(&text, '\n');
	report->faults++;
	report->say(buf_slice(&text));
}

int check_outcome(struct check_report *report, int status, const struct error *err)
{
	if (status != -EIO)
		return status;
	report_fault(report, err->text);
	return 0;
}

/* The lines of one source that a fault touches. */
struct touch {
	uint32_t source, lines;
	uint64_t first, last;
};

static int compare_touches(const void *a, const void *b)
{
	return COMPARE(((const struct touch *)a)->source, ((const struct touch *)b)->source);
}

static bool touches(const struct scan *scan, const struct segment_fault *fault, uint32_t line)
{
	return fault->lost ? fault_loses(fault, line)
			   : !snapshot_is_dead(scan->snapshot, scan->segment->id, line);
}

static void add_name(struct buf *out, const struct source *source)
{
	buf_adds(out, "  ");
	escape_terminal(out, slice_of(source->name));
}

static void add_touch(struct buf *out, const struct snapshot *snapshot, const struct touch *touch)
{
	AUTO_SOURCE source = { 0 };

	if (source_get(snapshot, touch->source, &source, &(struct error){ 0 }) < 0)
		buf_adds(out, "  a source whose name is lost");
	else
		add_name(out, &source);
	if (touch->lines == 1)
		buf_printf(out, ": line %" PRIu64 "\n", touch->first);
	else if (touch->lines == touch->last - touch->first + 1)
		buf_printf(out, ": lines %" PRIu64 "..%" PRIu64 "\n", touch->first, touch->last);
	else
		buf_printf(out, ": %s of lines %" PRIu64 "..%" PRIu64 "\n",
			   human_count(touch->lines).text, touch->first, touch->last);
}

static void add_sources(struct buf *out, const struct scan *scan, const struct segment_fault *fault)
{
	AUTO_FREE VEC(struct touch) lines = { 0 };

	vec_each(extent, &scan->extents)
		for (uint32_t i = 0; i < extent->count; i++)
			if (touches(scan, fault, extent->start + i))
				vec_push(&lines,
					 (struct touch){ extent->source, 1, extent->number + i,
							 extent->number + i });
	vec_sort(&lines, compare_touches);
	for (size_t i = 0; i < lines.len;) {
		struct touch sum = lines.at[i];

		for (i++; i < lines.len && lines.at[i].source == sum.source; i++, sum.lines++) {
			sum.first = MIN(sum.first, lines.at[i].first);
			sum.last = MAX(sum.last, lines.at[i].last);
		}
		add_touch(out, scan->snapshot, &sum);
	}
}

/* For a segment that no longer says where its lines came from. */
static void add_likely_sources(struct buf *out, const struct scan *scan)
{
	const struct segment *segment = scan->segment;
	AUTO_SOURCE source = { 0 };
	unsigned shown = 0;

	for (uint32_t id = 0; id < scan->snapshot->source_count; id++) {
		if (source_get(scan->snapshot, id, &source, &(struct error){ 0 }) < 0 ||
		    !source.live_lines || source.last_line < segment->id ||
		    source.first_line >= segment->id + segment->lines)
			continue;
		if (shown++ == SOURCES_SHOWN) {
			buf_adds(out, "  and perhaps more sources\n");
			return;
		}
		add_name(out, &source);
		buf_adds(out, ": may have lines there\n");
	}
}

/* Takes the segment's span where the lines' own times are lost. */
static void add_times(struct buf *out, struct scan *scan, const struct segment_fault *fault)
{
	int64_t first = TIME_NONE;
	int64_t last = TIME_NONE;
	struct error ignored;

	for (uint32_t line = 0; line < scan->segment->lines; line++) {
		int64_t time;

		if (!touches(scan, fault, line))
			continue;
		if (scan_time(scan, line, &time, &ignored) < 0) {
			first = scan->segment->min_time;
			last = scan->segment->max_time;
			break;
		}
		time_span_add(&first, &last, time);
	}
	if (first == TIME_NONE)
		return;
	buf_adds(out, "  between ");
	time_print(out, first);
	buf_adds(out, " and ");
	time_print(out, last);
	buf_addc(out, '\n');
}

void check_describe(struct check_report *report, struct scan *scan,
		    const struct segment_fault *fault)
{
	const struct segment *segment = scan->segment;
	AUTO_BUF text = { 0 };

	buf_printf(&text, "segment of lines %" PRIu64 " to %" PRIu64 ": %s %s; ", segment->id + 1,
		   segment->id + segment->lines, fault->part,
		   fault->disagrees ? "does not agree with the text" : "is damaged");
	if (fault->lost)
		buf_printf(&text, "%s line%s lost\n", human_count(fault->lost).text,
			   fault->lost == 1 ? " is" : "s are");
	else
		buf_adds(&text, "no line is lost\n");
	if (scan_extents(scan, &(struct error){ 0 }) < 0)
		add_likely_sources(&text, scan);
	else
		add_sources(&text, scan, fault);
	add_times(&text, scan, fault);
	if (fault->sections & 1 << SECTION_EXTENTS &&
	    fault->lost < snapshot_live_lines(scan->snapshot, segment))
		buf_adds(&text, "  a repair keeps the text, but moves the lines to a source "
				"lost+found.N, without counters\n");
	report->faults++;
	report->say(buf_slice(&text));
}

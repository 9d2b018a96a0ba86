/* `status`: what the store holds, source by source. */
#include "base/escape.h"
#include "base/units.h"
#include "base/zone.h"
#include "db/catalog/learned.h"
#include "db/catalog/source_totals.h"
#include "db/disk/directory.h"
#include "db/store.h"
#include "fs/views/root.h"
#include "fs/views/selection.h"
#include "jobs/zone_advice.h"

enum { TO_THE_SECOND = 19, LEAST_FORMAT_WIDTH = 12 };
#define COLUMNS "%13s %11s  %-*s "

/* What has to be known of the listed sources before the first of them is written. */
struct source_list {
	uint32_t count;
	int format_width;
};

static void put_time(struct buf *out, int64_t time)
{
	size_t start = out->len;

	if (time == TIME_NONE)
		buf_printf(out, "%-*s", TO_THE_SECOND, "-");
	else
		time_print(out, time);
	out->len = start + TO_THE_SECOND;
}

static int describe_source(struct source_counter *counter, uint32_t id, int format_width,
			   struct rendering *rendering, struct error *err)
{
	AUTO_SOURCE source = { 0 };
	struct buf *out = rendering_text(rendering);
	struct source_totals totals;

	TRY(source_get(counter->snapshot, id, &source, err));
	if (!source_is_listed(&source))
		return 0;
	TRY(source_totals(counter, &source, &totals, err));
	buf_printf(out, COLUMNS, human_count(totals.lines).text, human_count(totals.untimed).text,
		   format_width, source.format);
	put_time(out, totals.first);
	buf_adds(out, "  ");
	put_time(out, totals.last);
	buf_adds(out, "  ");
	escape_terminal(out, slice_of(source.name));
	buf_addc(out, '\n');
	return rendering_drain(rendering, err);
}

static int measure_sources(const struct snapshot *snapshot, struct source_list *list,
			   struct error *err)
{
	AUTO_SOURCE source = { 0 };

	for (uint32_t id = 0; id < snapshot->source_count; id++) {
		TRY(source_get(snapshot, id, &source, err));
		if (!source_is_listed(&source))
			continue;
		list->count++;
		list->format_width = MAX(list->format_width, (int)strlen(source.format));
	}
	return 0;
}

static void describe_store(const struct selection *all, uint32_t sources, struct buf *out)
{
	const struct snapshot *snapshot = all->snapshot;

	buf_printf(out, "lines     %s (%s of text)\n", human_count(all->total.lines_end).text,
		   human_bytes(all->total.bytes_end).text);
	buf_printf(out, "sources   %s\n", human_count(sources).text);
	buf_printf(out, "store     %s in %s segment%s, format %d%s\n",
		   human_bytes(store_disk_bytes(snapshot->store)).text,
		   human_count(snapshot->segments.len).text, plural(snapshot->segments.len),
		   STORE_FORMAT, store_is_sealed(snapshot->store) ? ", sealed" : "");
	if (store_member_count(snapshot->store))
		buf_printf(out, "stores    %s\n",
			   human_count(store_member_count(snapshot->store)).text);
	buf_adds(out, "zone      ");
	escape_terminal(out, slice_of(store_zone(snapshot->store)));
	buf_addc(out, '\n');
}

static int describe_learned(const struct snapshot *snapshot, struct buf *out, struct error *err)
{
	AUTO_LEARNED learned = { 0 };
	int found = learned_get(snapshot, 0, &learned, err);

	if (found <= 0)
		return found;
	buf_adds(out, "learned   ");
	put_time(out, learned.batch_time * MICROS);
	buf_addc(out, ' ');
	learned_describe(&learned, out);
	buf_addc(out, '\n');
	return 0;
}

static int describe_zone_faults(const struct snapshot *snapshot, struct buf *out, struct error *err)
{
	AUTO_BUF advice = { 0 };
	int status = zone_advice_for_lines(snapshot, 0, &advice, err);

	for (struct slice rest = buf_slice(&advice), row;
	     rest.len && slice_next(&rest, '\n', &row);) {
		buf_adds(out, "warning   ");
		escape_terminal(out, row);
		buf_addc(out, '\n');
	}
	return status == -EIO ? 0 : status; /* damage to a job must not hide the list of sources */
}

static int status_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct snapshot *snapshot = node->snapshot;
	AUTO_DROP struct selection *all = NULL;
	AUTO(source_counter_release) struct source_counter counter = { snapshot };
	struct source_list sources = { .format_width = LEAST_FORMAT_WIDTH };

	TRY(node_selection(node, &all, err));
	TRY(measure_sources(snapshot, &sources, err));
	describe_store(all, sources.count, rendering_text(rendering));
	TRY(describe_learned(snapshot, rendering_text(rendering), err));
	TRY(describe_zone_faults(snapshot, rendering_text(rendering), err));
	if (sources.count)
		buf_printf(rendering_text(rendering), "\n" COLUMNS "%-*s  %-*s  source\n", "lines",
			   "no time", sources.format_width, "format", TO_THE_SECOND, "first",
			   TO_THE_SECOND, "last");
	for (uint32_t id = 0; id < snapshot->source_count; id++)
		TRY(describe_source(&counter, id, sources.format_width, rendering, err));
	return 0;
}

const struct node_type status_type = { NODE_FILE, .render = status_render };

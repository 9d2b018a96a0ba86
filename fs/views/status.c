#include "base/escape.h"
#include "base/units.h"
#include "db/source.h"
#include "fs/views/root.h"

static int describe_source(const struct snapshot *snapshot, uint32_t id, struct page *page,
			   struct error *err)
{
	AUTO_SOURCE source = { 0 };
	struct buf *out = page_text(page);

	TRY(source_get(snapshot, id, &source, err));
	buf_printf(out, "%13s  %-12s ", human_count(source.live_lines).text, source.format);
	escape_terminal(out, slice_of(source.name));
	buf_addc(out, '\n');
	return page_drain(page, err);
}

static int status_render(const struct node *node, struct page *page, struct error *err)
{
	const struct snapshot *snapshot = node->snapshot;
	struct buf *out = page_text(page);
	uint64_t disk = store_disk_bytes(snapshot->store);
	uint64_t lines = 0;
	uint64_t bytes = 0;

	vec_each(segment, &snapshot->segments) {
		lines += (*segment)->lines;
		bytes += (*segment)->bytes;
	}
	vec_each(dead, &snapshot->dead)
		lines -= dead->count;
	page_uses(page, snapshot->latest_batch);
	buf_printf(out, "lines     %s (%s of text)\n", human_count(lines).text,
		   human_bytes(bytes).text);
	buf_printf(out, "sources   %s\n", human_count(snapshot->source_count).text);
	buf_printf(out, "store     %s in %s segment%s, format %d\n", human_bytes(disk).text,
		   human_count(snapshot->segments.len).text, plural(snapshot->segments.len),
		   STORE_FORMAT);
	if (snapshot->source_count)
		buf_printf(out, "\n%13s  %-12s %s\n", "lines", "format", "source");
	for (uint32_t id = 0; id < snapshot->source_count; id++)
		TRY(describe_source(snapshot, id, page, err));
	return 0;
}

const struct node_type status_type = { NODE_FILE, .render = status_render };

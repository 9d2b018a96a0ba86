/* Which template each of a segment's messages has. */
#include "db/codec/column.h"
#include "db/segment/segment_reader.h"
#include "db/snapshot/volume.h"

int scan_templates(struct scan *scan, struct error *err)
{
	struct store *store = scan->snapshot->store;
	const struct member *member = scan->segment->member;
	uint32_t count = (member ? member->snapshot : scan->snapshot)->template_count;
	uint64_t lines = 0;

	if (scan->templates.len)
		return 0;
	TRY(chunk_read(store, scan->segment, SECTION_TEMPLATES, 0, &scan->chunk, err));

	struct wire in = { buf_slice(&scan->chunk) };

	while (in.in.len) {
		struct template_use use;

		use.id = (uint32_t)get_uint(&in);
		use.lines = (uint32_t)get_uint(&in);
		in.bad |= !use.id || use.id > count;
		if (member && !in.bad)
			use.id = id_mapped(&member->templates, use.id);
		lines += use.lines;
		vec_push(&scan->templates, use);
	}
	scan->mapped_pages = 0;
	if (!in.bad && lines == scan->segment->lines)
		return 0;
	scan->templates.len = 0;
	return segment_damaged(store, scan->segment, err);
}

/* Finds the templates of one page of messages. */
static int map_page(struct scan *scan, uint32_t page, struct error *err)
{
	struct store *store = scan->snapshot->store;
	uint32_t count = MIN(scan->segment->messages - page * PAGE_LINES, PAGE_LINES);
	uint32_t uses[PAGE_LINES + COLUMN_SLACK];

	TRY(chunk_read(store, scan->segment, SECTION_MESSAGE_TEMPLATES, page, &scan->chunk, err));
	if (!column_decode(buf_slice(&scan->chunk), uses,
			   (struct page_part){ count, { 0, count } }))
		return segment_damaged(store, scan->segment, err);
	if (!scan->message_templates)
		scan->message_templates = xmalloc(SEGMENT_LINES * sizeof(uint32_t));
	for (uint32_t i = 0; i < count; i++) {
		if (uses[i] >= scan->templates.len)
			return segment_damaged(store, scan->segment, err);
		scan->message_templates[page * PAGE_LINES + i] = scan->templates.at[uses[i]].id;
	}
	scan->mapped_pages |= (uint64_t)1 << page;
	return 0;
}

int scan_message_templates(struct scan *scan, const uint32_t *messages, uint32_t count,
			   uint32_t *templates, struct error *err)
{
	TRY(scan_templates(scan, err));
	for (uint32_t i = 0; i < count; i++) {
		if (!(scan->mapped_pages >> messages[i] / PAGE_LINES & 1))
			TRY(map_page(scan, messages[i] / PAGE_LINES, err));
		templates[i] = scan->message_templates[messages[i]];
	}
	return 0;
}

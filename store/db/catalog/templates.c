#include "db/catalog/templates.h"

#include "db/catalog/name_list.h"
#include "db/codec/column.h"
#include "db/segment/chunk.h"
#include "db/union/union.h"
#include "text/templates/miner.h"

static void templates_free(void *object)
{
	intern_release(&((struct templates *)object)->texts);
	free(object);
}

struct templates *templates_new(void)
{
	struct templates *templates = NEW(struct templates);

	shared_init(&templates->shared, templates_free);
	return templates;
}

static int reload(struct volume *volume, uint32_t count, struct error *err)
{
	AUTO_DROP struct templates *templates = templates_new();
	AUTO_TXN txn = { 0 };

	TRY(txn_begin(volume->env, &txn, err));
	TRY(name_list_load(&txn, SPACE_TEMPLATES, count, &templates->texts, err));
	shared_drop(volume->templates);
	volume->templates = TAKE(templates);
	return 0;
}

int templates_get(const struct snapshot *snapshot, const struct templates **out, struct error *err)
{
	struct volume *volume = snapshot->volume;
	int status = 0;

	if (snapshot->store->several) {
		*out = shared_hold(snapshot->store->several->templates);
		return 0;
	}
	pthread_mutex_lock(&volume->lock);
	if (!volume->templates ||
	    intern_count(&volume->templates->texts) < snapshot->template_count)
		status = reload(volume, snapshot->template_count, err);
	if (!status)
		*out = shared_hold(volume->templates);
	pthread_mutex_unlock(&volume->lock);
	return status;
}

int templates_miner(const struct snapshot *snapshot, struct miner **out, struct error *err)
{
	AUTO_DROP const struct templates *templates = NULL;

	TRY(templates_get(snapshot, &templates, err));
	*out = miner_new();
	for (uint32_t id = 1; id <= snapshot->template_count; id++)
		miner_restore(*out, template_text(templates, id));
	return 0;
}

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

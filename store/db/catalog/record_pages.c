#include "db/catalog/record_pages.h"

#include "db/codec/pack.h"
#include "db/snapshot/cached.h"

enum { PAGE_RECORDS = 256 };

static const struct {
	enum space space;
	uint64_t first_number; /* of its keys; the second is the page */
	const char *name;
} tables[RECORD_TABLES] = {
	[RECORD_SOURCES] = { SPACE_SOURCES, 0, "the list of sources" },
	[RECORD_FILES] = { SPACE_FILES, 0, "the list of files" },
	[RECORD_ORIGINS] = { SPACE_FILES, 1, "the origins of files" },
};

struct record_page {
	struct shared shared;
	uint64_t generation; /* of the snapshot that it was read for */
	struct buf bytes;
	struct slice records[PAGE_RECORDS];
};

static void page_free(void *object)
{
	buf_release(&((struct record_page *)object)->bytes);
	free(object);
}

static struct db_key page_key(enum record_table table, uint32_t id)
{
	return (struct db_key){ tables[table].first_number, id / PAGE_RECORDS };
}

static int page_load(struct txn *txn, enum record_table table, uint32_t id,
		     struct record_page **out, struct error *err)
{
	AUTO_DROP struct record_page *page = NEW(struct record_page);
	struct wire value = { 0 };

	shared_init(&page->shared, page_free);
	TRY(txn_get(txn, tables[table].space, page_key(table, id), &value.in, err));
	if (value.in.len)
		pack_get(&value, &page->bytes);

	struct wire in = { buf_slice(&page->bytes), value.bad };

	for (size_t i = 0; i < PAGE_RECORDS && in.in.len; i++)
		page->records[i] = get_text(&in);
	if (in.bad)
		return env_damaged(txn->env, tables[table].name, err);
	*out = TAKE(page);
	return 0;
}

void record_release(struct record *record)
{
	shared_drop(record->page);
}

int record_get(const struct snapshot *snapshot, enum record_table table, uint32_t id,
	       struct record *out, struct error *err)
{
	/* The members of a union share one cache. */
	const uint64_t name[] = { htole64(CACHED_RECORDS), (uintptr_t)snapshot->store, table,
				  id / PAGE_RECORDS };
	struct slice key = { (const char *)name, sizeof(name) };
	AUTO_DROP struct record_page *page = cache_get(store_cache(snapshot->store), key);

	if (!page || page->generation != snapshot->generation) {
		AUTO_TXN txn = { 0 };

		shared_drop(TAKE(page));
		TRY(txn_begin(snapshot_ledger(snapshot), &txn, err));
		TRY(page_load(&txn, table, id, &page, err));
		page->generation = snapshot->generation;
		cache_put(store_cache(snapshot->store), key, page, sizeof(*page) + page->bytes.cap);
	}
	out->in = (struct wire){ page->records[id % PAGE_RECORDS] };
	out->page = TAKE(page);
	return 0;
}

int record_check(const struct snapshot *snapshot, enum record_table table,
		 const struct record *record, struct error *err)
{
	return record->in.bad ? env_damaged(snapshot->volume->env, tables[table].name, err) : 0;
}

void record_edits_release(struct record_edits *edits)
{
	buf_release(&edits->bytes);
	vec_release(&edits->list);
}

static void end_edit(struct record_edits *edits)
{
	if (edits->list.len)
		vec_last(&edits->list)->end = edits->bytes.len;
}

struct buf *record_edit(struct record_edits *edits, uint32_t id)
{
	end_edit(edits);
	vec_push(&edits->list, (struct record_edit){ id, edits->bytes.len });
	return &edits->bytes;
}

/* The last version of a record comes last. */
static int compare_edits(const void *left, const void *right)
{
	const struct record_edit *a = left, *b = right;

	return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->start, b->start);
}

static void page_put(const struct record_page *page, enum record_table table, uint32_t id,
		     struct changes *changes)
{
	AUTO_BUF plain = { 0 };
	AUTO_BUF value = { 0 };
	size_t count = PAGE_RECORDS;

	while (count && !page->records[count - 1].len)
		count--;
	for (size_t i = 0; i < count; i++)
		put_text(&plain, page->records[i]);
	pack_put(&value, buf_slice(&plain), false);
	changes_put(changes, tables[table].space, page_key(table, id), buf_slice(&value));
}

int record_edits_flush(struct record_edits *edits, enum record_table table, struct txn *txn,
		       struct changes *changes, struct error *err)
{
	const struct record_edit *at = edits->list.at;

	end_edit(edits);
	vec_sort(&edits->list, compare_edits);
	for (size_t i = 0; i < edits->list.len;) {
		AUTO_DROP struct record_page *page = NULL;
		uint32_t first = at[i].id;

		TRY(page_load(txn, table, first, &page, err));
		for (; i < edits->list.len && at[i].id / PAGE_RECORDS == first / PAGE_RECORDS; i++)
			page->records[at[i].id % PAGE_RECORDS] = slice_between(
				edits->bytes.at + at[i].start, edits->bytes.at + at[i].end);
		page_put(page, table, first, changes);
	}
	edits->list.len = edits->bytes.len = 0;
	return 0;
}

/*
 * The file has the pages' bytes, then a list that describes them, and then that list's size and
 * hash.
 */
#include "job_table/saved.h"

#include "base/wire.h"
#include "db/derived.h"

enum { TRAILER_BYTES = 16 };

/* Raise the number with any change to the columns or to what is worked out for them. */
static uint64_t list_hash(struct slice list)
{
	return slice_hash(list, slice_hash(S(TALLYFS_VERSION), 1));
}

static void put_page(struct buf *out, const struct job_page *page)
{
	uint64_t before = 0;

	for (enum job_column column = 0; column < TABLE_COLUMNS; column++) {
		put_uint(out, page->columns[column].size);
		put_fixed(out, page->columns[column].checksum, sizeof(uint64_t));
	}
	put_uint(out, page->rows);
	put_uint(out, page->jobs);
	put_uint(out, page->first_number);
	put_uint(out, page->last_number);
	put_int(out, page->times.first);
	put_int(out, page->times.last);
	put_uint(out, page->has_open_ends);
	put_int(out, page->batch_time);
	put_uint(out, page->line_blocks.len);
	vec_each(block, &page->line_blocks) {
		put_uint(out, *block - before);
		before = *block;
	}
}

static void get_page(struct wire *in, struct job_page *page)
{
	for (enum job_column column = 0; column < TABLE_COLUMNS; column++) {
		page->columns[column].size = (uint32_t)get_uint(in);
		page->columns[column].checksum = get_fixed(in, sizeof(uint64_t));
	}
	page->rows = (uint32_t)get_uint(in);
	page->jobs = (uint32_t)get_uint(in);
	page->first_number = get_uint(in);
	page->last_number = get_uint(in);
	page->times.first = get_int(in);
	page->times.last = get_int(in);
	page->has_open_ends = get_uint(in);
	page->batch_time = get_int(in);
	for (uint64_t left = get_uint(in), block = 0; left && !in->bad; left--)
		vec_push(&page->line_blocks, block += get_uint(in));
}

static bool read_list(const struct spool *file, struct buf *list)
{
	char bytes[TRAILER_BYTES];
	struct wire trailer = { { bytes, sizeof(bytes) } };
	uint64_t end = spool_size(file) - TRAILER_BYTES;
	struct error ignored;

	if (spool_read(file, end, bytes, sizeof(bytes), &ignored) < 0)
		return false;

	uint64_t size = get_fixed(&trailer, sizeof(size));

	if (size > end || spool_read(file, end - size, buf_room(list, size), size, &ignored) < 0)
		return false;
	list->len = size;
	return list_hash(buf_slice(list)) == get_fixed(&trailer, sizeof(uint64_t));
}

struct job_table *saved_table_load(const struct snapshot *snapshot)
{
	AUTO_DROP struct page_bytes *bytes = page_bytes_new();
	AUTO_BUF list = { 0 };

	if (!derived_file_open(snapshot, &bytes->spool) || !read_list(&bytes->spool, &list))
		return NULL;

	AUTO_DROP struct job_table *table = job_table_new(WITH_CAUSES);
	uint64_t offset = 0;
	struct wire in = { buf_slice(&list) };

	table->stamp.lines = get_uint(&in);
	table->stamp.kills = get_uint(&in);
	table->stamp.latest_batch = get_int(&in);
	table->stamp.history = get_uint(&in);
	while (in.in.len) {
		struct job_page *page = job_page_new(bytes);

		get_page(&in, page);
		page->offset = offset;
		offset += job_page_size(page);
		job_table_add(table, page);
	}
	return offset + list.len + TRAILER_BYTES == spool_size(&bytes->spool) ? TAKE(table) : NULL;
}

/* Appends the page's bytes, and fails if they are damaged. */
static int copy_page(const struct job_page *page, struct buf *out, struct error *err)
{
	size_t size = job_page_size(page);
	struct wire in = { { buf_room(out, size), size } };

	TRY(spool_read(&page->bytes->spool, page->offset, out->at + out->len, size, err));
	out->len += size;
	for (enum job_column column = 0; column < TABLE_COLUMNS; column++)
		if (slice_hash(get_bytes(&in, page->columns[column].size), column) !=
		    page->columns[column].checksum)
			return error_set(err, EIO, "the table of jobs is damaged");
	return 0;
}

bool saved_table_is_sound(const struct snapshot *snapshot)
{
	AUTO_DROP struct job_table *table = saved_table_load(snapshot);
	AUTO_BUF bytes = { 0 };

	for (size_t i = 0; table && i < table->pages.len; i++, bytes.len = 0)
		if (copy_page(table->pages.at[i], &bytes, &(struct error){ 0 }) < 0)
			return false;
	return true;
}

struct table_copy {
	const struct job_table *table;
	size_t done;
};

static int next_piece(void *context, struct buf *out, struct error *err)
{
	struct table_copy *copy = context;
	const struct job_table *table = copy->table;

	if (copy->done < table->pages.len) {
		TRY(copy_page(table->pages.at[copy->done++], out, err));
		return 1;
	}
	put_uint(out, table->stamp.lines);
	put_uint(out, table->stamp.kills);
	put_int(out, table->stamp.latest_batch);
	put_uint(out, table->stamp.history);
	vec_each(page, &table->pages)
		put_page(out, *page);

	uint64_t hash = list_hash(buf_slice(out));

	put_fixed(out, out->len, sizeof(uint64_t));
	put_fixed(out, hash, sizeof(hash));
	return 0;
}

int saved_table_store(const struct snapshot *snapshot, const struct job_table *table,
		      struct error *err)
{
	return derived_file_replace(snapshot, next_piece, &(struct table_copy){ table }, err);
}

#include "db/segment/table_columns.h"

enum { KEY_SHARED, KEY_REST, FACT_LINE, KEY_BYTES, MOST_ENTRY_BYTES = 4 << 20 };

/* Keys end alike more often than they start alike. */
static uint32_t key_column(size_t bytes_after)
{
	return KEY_BYTES + (uint32_t)MIN(bytes_after, FIRST_VALUE_COLUMN - KEY_BYTES - 1);
}

bool entries_to_columns(struct slice entries, record_layout *layout, struct buf *out)
{
	struct record_coder *c = record_coder_start(true);
	uint64_t count = 0;

	if (entries.len > MOST_ENTRY_BYTES)
		return false;
	for (struct wire in = { entries }; in.in.len; count++) {
		record_coder_add(c, KEY_SHARED, get_uint(&in));

		struct slice rest = get_text(&in);

		record_coder_add(c, KEY_REST, rest.len);
		for (size_t i = 0; i < rest.len; i++)
			record_coder_add(c, key_column(rest.len - 1 - i),
					 (unsigned char)rest.ptr[i]);
		c->in = (struct wire){ get_text(&in) };
		walk_number(c, FACT_LINE);
		layout(c);
		if (c->in.bad || c->in.in.len)
			return false;
	}
	out->len = 0;
	put_uint(out, 1);
	put_uint(out, entries.len);
	put_uint(out, count);
	record_coder_put(c, out);
	return true;
}

bool columns_to_entries(struct slice chunk, record_layout *layout, struct buf *out)
{
	struct record_coder *c = record_coder_start(false);
	struct wire in = { slice_from(chunk, 1) };
	uint64_t size = get_uint(&in);
	uint64_t count = get_uint(&in);

	if (size > MOST_ENTRY_BYTES || !layout)
		return false;
	record_coder_get(c, in, size);
	out->len = 0;
	buf_room(out, size);
	for (; count && !c->in.bad && out->len < size; count--) {
		put_uint(out, record_coder_next(c, KEY_SHARED));

		uint64_t rest = record_coder_next(c, KEY_REST);

		put_uint(out, rest);
		while (rest-- && !c->in.bad)
			buf_addc(out, (char)record_coder_next(c, key_column(rest)));
		c->out.len = 0;
		walk_number(c, FACT_LINE);
		layout(c);
		put_text(out, buf_slice(&c->out));
	}
	return !c->in.bad && !count && out->len == size;
}

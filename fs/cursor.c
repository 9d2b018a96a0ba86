/* Reads a content at any offset, through a window. */
#include "base/escape.h"
#include "fs/ahead.h"

enum { SMALLEST_FILL = 64 << 10 };

struct cursor {
	const struct content *content;
	void *state;
	struct ahead *ahead;
	struct buf window;
	uint64_t start; /* of the window */
	uint64_t last_end, read_in_order;
};

struct cursor *cursor_open(const struct content *content)
{
	struct cursor *cursor = NEW(struct cursor);

	cursor->content = shared_hold(content);
	cursor->state = content->type->open ? content->type->open(content) : NULL;
	return cursor;
}

void cursor_close(struct cursor *cursor)
{
	if (cursor->ahead)
		ahead_stop(cursor->ahead);
	if (cursor->state)
		cursor->content->type->close(cursor->state);
	shared_drop(cursor->content);
	buf_release(&cursor->window);
	free(cursor);
}

/* Adds bytes at the window's end, which is `offset` unless the window is empty. */
static int extend(struct cursor *c, uint64_t offset, size_t wanted, struct error *err)
{
	size_t had = c->window.len;
	int skipped = content_fill(c->content, c->state, offset, MAX(wanted, SMALLEST_FILL),
				   &c->window, err);

	TRY(skipped);
	if (!had) {
		c->start = offset - (size_t)skipped;
	} else if (skipped) {
		c->window.len -= (size_t)skipped;
		memmove(c->window.at + had, c->window.at + had + skipped, c->window.len - had);
	}
	return 0;
}

/* Only for one who reads on, or asks for much: `head` and `tail` should not pay for it. */
static bool should_read_ahead(const struct cursor *c, uint64_t offset, size_t wanted)
{
	return c->content->type->parallel && c->content->mark.size - offset > (size_t)2 * STRIPE &&
	       (c->read_in_order >= STRIPE || wanted >= STRIPE);
}

static int load(struct cursor *c, uint64_t offset, size_t wanted, struct error *err)
{
	if (c->ahead && ahead_offset(c->ahead) != offset)
		ahead_stop(TAKE(c->ahead));
	if (!c->ahead && should_read_ahead(c, offset, wanted))
		c->ahead = ahead_start(c->content, offset);

	int status = c->ahead ? ahead_next(c->ahead, c->state, &c->window, err)
			      : extend(c, offset, wanted, err);

	if (status < 0) {
		c->window.len = 0;
		if (c->ahead)
			ahead_stop(TAKE(c->ahead));
	}
	return status;
}

int cursor_read(struct cursor *c, uint64_t offset, size_t n, struct slice *out, struct error *err)
{
	uint64_t size = c->content->mark.size;
	uint64_t end = offset + MIN(n, size - offset);

	*out = S("");
	if (offset >= size || !n)
		return 0;
	c->read_in_order = offset == c->last_end ? c->read_in_order + (end - offset) : 0;
	c->last_end = end;
	if (offset < c->start || end > c->start + c->window.len) {
		buf_consume(&c->window, offset < c->start ? SIZE_MAX : offset - c->start);
		c->start = offset;
	}
	for (uint64_t have; (have = c->start + c->window.len) < end;)
		TRY(load(c, have, end - have, err));
	*out = (struct slice){ c->window.at + (offset - c->start), end - offset };
	return 0;
}

int cursor_entry(struct cursor *cursor, uint64_t *offset, struct listed *out, struct error *err)
{
	struct slice bytes;

	TRY(cursor_read(cursor, *offset, 2 + NAME_LIMIT, &bytes, err));
	if (bytes.len < 2)
		return 0;
	out->kind = (enum node_kind)bytes.ptr[0];
	out->name = slice_head(slice_from(bytes, 2), (unsigned char)bytes.ptr[1]);
	*offset += 2 + out->name.len;
	return 1;
}

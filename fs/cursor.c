/* Reads a content at any offset, through a window. */
#include "base/escape.h"
#include "fs/read_ahead.h"

enum { SMALLEST_FILL = 64 << 10, SMALL_WINDOW = 256 << 10, MOST_ROOMY = 8 };
enum { ALL_WINDOWS = 24 << 20 };

/* Only so many cursors keep large buffers between reads, however many files are open. */
static atomic_int roomy_cursors;
static atomic_size_t window_bytes;

struct cursor {
	const struct content *content;
	void *state;
	struct read_ahead *ahead;
	struct buf window;
	uint64_t start; /* of the window */
	uint64_t last_end, read_in_order;
	size_t charged; /* to window_bytes */
	bool roomy, alone;
};

static bool claim_room(struct cursor *c)
{
	if (!c->roomy) {
		c->roomy = ++roomy_cursors <= MOST_ROOMY;
		roomy_cursors -= !c->roomy;
	}
	return c->roomy;
}

/*
 * Adds the cursor's window to the total, and tells whether the other windows are within the limit.
 * Its own may be of any size, since a row can.
 */
static bool charge_window(struct cursor *c)
{
	size_t others = atomic_fetch_add(&window_bytes, c->window.cap - c->charged) - c->charged;

	c->charged = c->window.cap;
	return others <= ALL_WINDOWS;
}

static void release_room(struct cursor *c)
{
	if (c->ahead)
		read_ahead_stop(TAKE(c->ahead));
	buf_release(&c->window);
	charge_window(c);
	roomy_cursors -= c->roomy;
	c->roomy = false;
}

static void close_state(struct cursor *c)
{
	if (c->state)
		c->content->type->close(TAKE(c->state));
}

void cursor_rest(struct cursor *c)
{
	const struct content *content = c->content;
	bool small = content->mark.size <= SMALL_WINDOW && !c->roomy;

	if (!small && c->last_end < content->mark.size && claim_room(c) && charge_window(c))
		return;
	if (c->state && content->type->rest)
		content->type->rest(content, c->state);
	if (small)
		return;
	if (c->roomy || c->window.cap > SMALL_WINDOW)
		release_room(c);
	if (content->type->parallel) /* so a new state can start anywhere at little cost */
		close_state(c);
}

void cursor_empty(struct cursor *c)
{
	release_room(c);
	close_state(c);
}

struct cursor *cursor_open(const struct content *content)
{
	struct cursor *cursor = NEW(struct cursor);

	cursor->content = shared_hold(content);
	return cursor;
}

void cursor_stay_alone(struct cursor *c)
{
	c->alone = true;
}

void cursor_close(struct cursor *cursor)
{
	cursor_empty(cursor);
	shared_drop(cursor->content);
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

/* Even a small content is shared out, as each of its lines may cost the unpacking of a block. */
void cursor_expect_reads(struct cursor *c, size_t size)
{
	enum { LEAST_SHARED = 16 << 10, FEWEST_STRIPES = 8 };
	uint64_t total = c->content->mark.size;
	size_t width = size <= NARROW_STRIPE ? NARROW_STRIPE : STRIPE;

	if (!c->content->type->parallel || total < LEAST_SHARED || !claim_room(c))
		return;
	c->ahead = read_ahead_start(c->content, 0, MIN(width, total / FEWEST_STRIPES + 1));
	read_ahead_begin(c->ahead);
}

/*
 * Reading ahead is only for a reader that goes on in order, or asks for much: `head` and `tail`
 * should not pay for it.
 */
static bool should_read_ahead(const struct cursor *c, uint64_t offset, size_t wanted)
{
	return c->content->type->parallel && !c->alone && c->content->mark.size - offset > STRIPE &&
	       (c->read_in_order >= STRIPE || wanted >= NARROW_STRIPE);
}

static int load(struct cursor *c, uint64_t offset, size_t wanted, struct error *err)
{
	if (!c->state && c->content->type->open)
		c->state = c->content->type->open(c->content);
	if (c->ahead && read_ahead_offset(c->ahead) != offset)
		read_ahead_stop(TAKE(c->ahead));
	if (!c->ahead && should_read_ahead(c, offset, wanted) && claim_room(c))
		c->ahead = read_ahead_start(c->content, offset,
					    wanted == NARROW_STRIPE ? NARROW_STRIPE : STRIPE);

	size_t skipped = 0;
	int status = c->ahead ? read_ahead_next(c->ahead, c->state, &c->window, &skipped, err)
			      : extend(c, offset, wanted, err);

	c->start -= skipped;

	if (c->ahead && !status) {
		read_ahead_stop(TAKE(c->ahead));
		status = extend(c, offset, wanted, err);
	}
	if (status < 0) {
		c->window.len = 0;
		if (c->ahead)
			read_ahead_stop(TAKE(c->ahead));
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

/* Puts a line together from its header, its message and its columns. */
#include <endian.h>

#include "base/vectorised.h"
#include "db/chunk.h"
#include "db/scan.h"

/* Most pieces are short, so they are copied in whole steps, and both sides have room for that. */
enum { STEP = TEXT_SLACK };

#define INLINE static inline __attribute__((always_inline))

INLINE char *copy(char *to, const char *from, size_t n)
{
	if (n > (size_t)8 * STEP)
		return mempcpy(to, from, n);
	memcpy(to, from, STEP);
	for (size_t done = STEP; done < n; done += STEP)
		memcpy(to + done, from + done, STEP);
	return to + n;
}

static int find_item(struct scan *scan, uint32_t id, struct error *err)
{
	const struct packed_block *block = scan->last.block;

	if (!block || id - block->first >= block->count)
		TRY(scan_packed_block_of(scan, id, &block, err));

	const struct block_item *item = block_item_of(block, id - block->first);

	scan->last = (struct scan_item){ block, item, block->first + item->first,
					 item[1].first - item->first };
	return 0;
}

/* Makes scan->last the item that has the string. */
INLINE int turn_to(struct scan *scan, uint32_t id, struct error *err)
{
	return id - scan->last.first < scan->last.count ? 0 : find_item(scan, id, err);
}

/* With its LF. */
INLINE char *put_string(const struct scan_item *last, uint32_t id, char *at)
{
	struct slice text = item_text(last->block, last->item);
	char *end = copy(at, text.ptr, text.len);

	item_fill_in(last->block, last->item, id - last->block->first, at);
	return end;
}

/* Keeps a copy, as finding the message may release the header's block. */
static int find_header(struct scan *scan, uint32_t id, struct error *err)
{
	struct scan_header *header = &scan->header;

	if (id - header->first < header->count) {
		item_fill_in(header->block, header->item, id - header->block->first, header->text);
		header->id = id;
		return 0;
	}

	struct scan_item message = scan->last;
	uint64_t loads = scan->loads;

	TRY(turn_to(scan, id, err));
	if (item_text(scan->last.block, scan->last.item).len > sizeof(header->text) - STEP)
		return segment_damaged(scan->snapshot->store, scan->segment, err);
	header->len = (uint32_t)(put_string(&scan->last, id, header->text) - header->text) - 1;
	header->holes = 0;
	for (uint32_t i = 0; i < header->len && header->holes < MAX_HOLES; i++)
		if ((unsigned char)header->text[i] <= HOLE_FRACTION)
			header->hole_at[header->holes++] = i;
	if (header->block != scan->last.block) {
		shared_drop(header->block);
		header->block = shared_hold(scan->last.block);
	}
	header->item = scan->last.item;
	header->first = scan->last.first;
	header->count = scan->last.count;
	header->id = id;
	if (loads == scan->loads)
		scan->last = message;
	return 0;
}

/* Writes all nine digits and keeps those that the line had. */
INLINE char *put_fraction(char *at, uint32_t nanos, uint32_t flags)
{
	/* Eight digits at once: each step splits every field of the word in two. */
	uint32_t lead = nanos / 10 % 100000000;
	uint64_t fours = lead / 10000 | (uint64_t)(lead % 10000) << 32;
	uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007f;
	uint64_t twos = high | (fours - high * 100) << 16;
	uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000f;
	uint64_t digits = htole64((tens | (twos - tens * 10) << 8) + 0x3030303030303030);

	memcpy(at, &digits, sizeof(digits));
	at[8] = (char)('0' + nanos % 10);
	at += MIN((flags & FLAG_DIGITS) >> FLAG_DIGITS_SHIFT, 9);
	*at = 'Z';
	return at + !!(flags & FLAG_ZULU);
}

struct slice fraction_text(char room[FRACTION_ROOM], uint32_t nanos, uint32_t flags)
{
	return slice_between(room, put_fraction(room, nanos, flags));
}

/* What fills a header's holes. */
struct filling {
	struct slice host;
	uint32_t flags, nanos;
};

INLINE int find_filling(struct scan *scan, uint32_t line, struct filling *f, struct error *err)
{
	uint32_t host;

	TRY(scan_value(scan, COLUMN_FLAGS, line, &f->flags, err));
	if (f->flags & FLAG_DIGITS)
		TRY(scan_value(scan, COLUMN_NANOS, line, &f->nanos, err));
	if (!(f->flags & FLAG_HOST_IN_TEXT))
		return 0;
	TRY(scan_value(scan, COLUMN_HOST, line, &host, err));
	f->host = intern_text(&scan->snapshot->hosts->names, host);
	return 0;
}

INLINE char *put_header(const struct scan_header *header, struct filling f, char *at)
{
	uint32_t done = 0;

	for (uint32_t i = 0, holes = header->holes; i < holes; i++) {
		uint32_t hole = header->hole_at[i];

		at = copy(at, header->text + done, hole - done);
		at = header->text[hole] == HOLE_HOST ? copy(at, f.host.ptr, f.host.len)
						     : put_fraction(at, f.nanos, f.flags);
		done = hole + 1;
	}
	return copy(at, header->text + done, header->len - done);
}

INLINE int add_line(struct scan *scan, uint32_t line, struct buf *out, struct error *err)
{
	static const char no_host[STEP];
	struct filling filling = { { no_host } };
	uint32_t header;
	uint32_t message;

	TRY(scan_value(scan, COLUMN_HEADER, line, &header, err));
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &message, err));
	if (header && header != scan->header.id)
		TRY(find_header(scan, header, err));
	if (header && scan->header.holes)
		TRY(find_filling(scan, line, &filling, err));
	message += scan->segment->headers;
	TRY(turn_to(scan, message, err));

	char *at = buf_room(out, sizeof(scan->header.text) + MAX_HOLES * (filling.host.len + STEP) +
					 item_text(scan->last.block, scan->last.item).len);

	if (header)
		at = put_header(&scan->header, filling, at);
	out->len = (size_t)(put_string(&scan->last, message, at) - out->at);
	return 0;
}

VECTORISED int scan_line(struct scan *scan, uint32_t line, struct buf *out, struct error *err)
{
	return add_line(scan, line, out, err);
}

VECTORISED int scan_lines(struct scan *scan, const uint64_t *bitmap, uint32_t *line, size_t until,
			  struct buf *out, struct error *err)
{
	uint64_t bits = bitmap[*line / 64] & UINT64_MAX << *line % 64;

	for (uint32_t word = *line / 64, words = (scan->segment->lines + 63) / 64;;) {
		for (; bits; bits &= bits - 1) {
			*line = word * 64 + (uint32_t)__builtin_ctzll(bits);
			if (out->len >= until)
				return 0;
			TRY(add_line(scan, *line, out, err));
		}
		if (++word == words)
			break;
		bits = bitmap[word];
	}
	*line = SEGMENT_LINES;
	return 0;
}

int scan_string(struct scan *scan, uint32_t string, struct slice *text, struct error *err)
{
	TRY(turn_to(scan, string, err));
	*text = item_text(scan->last.block, scan->last.item);
	if (scan->last.count > 1) {
		scan->string.len = 0;
		text->ptr = buf_room(&scan->string, text->len + STEP);
		put_string(&scan->last, string, scan->string.at);
	}
	text->len--;
	return 0;
}

int scan_message(struct scan *scan, uint32_t message, struct slice *text, struct error *err)
{
	return scan_string(scan, scan->segment->headers + message, text, err);
}

int scan_block(struct scan *scan, uint32_t index, const struct block **out, struct error *err)
{
	struct block *spelled = &scan->spelled;
	const struct packed_block *block;

	TRY(scan_packed_block(scan, index, &block, err));
	spelled->pages = block->pages;
	spelled->first = block->first;
	spelled->count = block->count;
	spelled->text.len = spelled->starts.len = 0;
	vec_push(&spelled->starts, 0);
	for (const struct block_item *item = block->items.at; item < vec_last(&block->items);
	     item++) {
		for (uint32_t i = item->first; i < item[1].first; i++) {
			char *at = buf_room(&spelled->text, item_text(block, item).len + STEP);

			at = put_string(&(struct scan_item){ block, item }, block->first + i, at);
			spelled->text.len = (size_t)(at - spelled->text.at);
			vec_push(&spelled->starts, (uint32_t)spelled->text.len);
		}
	}
	*out = spelled;
	return 0;
}

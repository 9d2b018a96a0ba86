/* Puts a line together from its header, its message and its columns. */
#include <endian.h>

#include "db/chunk.h"
#include "db/scan.h"

/* Most pieces are short, so they are copied in whole steps, and both sides have room for that. */
enum { STEP = TEXT_SLACK };

static inline char *copy(char *to, const char *from, size_t n)
{
	if (n > (size_t)8 * STEP)
		return mempcpy(to, from, n);
	for (size_t done = 0; done < n; done += STEP)
		memcpy(to + done, from + done, STEP);
	return to + n;
}

/* With its LF. Valid until the next call on the scan. */
static inline int find_string(struct scan *scan, uint32_t id, struct slice *text, struct error *err)
{
	const struct block *block = scan->last_block;

	if (!block || id - block->first >= block->count)
		TRY(scan_block_of(scan, id, &block, err));

	const uint32_t *start = &block->starts[id - block->first];

	*text = (struct slice){ block->text.at + start[0], start[1] - start[0] };
	return 0;
}

/* Keeps a copy, as finding the message may release the header's block. */
static int find_header(struct scan *scan, uint32_t id, struct error *err)
{
	struct scan_header *header = &scan->header;
	struct slice text;

	TRY(find_string(scan, id, &text, err));
	if (text.len > sizeof(header->text) - STEP)
		return segment_damaged(scan->snapshot->store, scan->segment, err);
	header->len = (uint32_t)text.len - 1;
	copy(header->text, text.ptr, header->len);
	header->holes = 0;
	for (uint32_t i = 0; i < header->len && header->holes < MAX_HOLES; i++)
		if ((unsigned char)header->text[i] <= HOLE_FRACTION)
			header->hole_at[header->holes++] = i;
	header->id = id;
	return 0;
}

/* Writes all nine digits and keeps those that the line had. */
static inline char *put_fraction(char *at, uint32_t nanos, uint32_t flags)
{
	/* Eight digits at once: each step splits every field of the word in two. */
	uint64_t lead = nanos / 10 % 100000000;
	uint64_t fours = lead / 10000 | lead % 10000 << 32;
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

static int add_header(struct scan *scan, uint32_t line, struct buf *out, struct error *err)
{
	const struct scan_header *header = &scan->header;
	struct slice host = { 0 };
	uint32_t flags = 0;
	uint32_t nanos = 0;
	uint32_t done = 0;

	if (header->holes)
		TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	if (flags & FLAG_DIGITS)
		TRY(scan_value(scan, COLUMN_NANOS, line, &nanos, err));
	if (flags & FLAG_HOST_IN_TEXT) {
		uint32_t id;

		TRY(scan_value(scan, COLUMN_HOST, line, &id, err));
		host = intern_text(&scan->snapshot->hosts->names, id);
	}

	char *at = buf_room(out, header->len + MAX_HOLES * (host.len + FRACTION_ROOM) + STEP);

	for (uint32_t i = 0, holes = header->holes; i < holes; i++) {
		uint32_t hole = header->hole_at[i];

		at = copy(at, header->text + done, hole - done);
		at = header->text[hole] == HOLE_HOST ? copy(at, host.ptr, host.len)
						     : put_fraction(at, nanos, flags);
		done = hole + 1;
	}
	out->len = (size_t)(copy(at, header->text + done, header->len - done) - out->at);
	return 0;
}

int scan_line(struct scan *scan, uint32_t line, struct buf *out, struct error *err)
{
	uint32_t header;
	uint32_t message;
	struct slice text;

	TRY(scan_value(scan, COLUMN_HEADER, line, &header, err));
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &message, err));
	if (header) {
		if (header != scan->header.id)
			TRY(find_header(scan, header, err));
		TRY(add_header(scan, line, out, err));
	}
	TRY(find_string(scan, scan->segment->headers + message, &text, err));
	copy(buf_room(out, text.len + STEP), text.ptr, text.len);
	out->len += text.len;
	return 0;
}

int scan_string(struct scan *scan, uint32_t string, struct slice *text, struct error *err)
{
	TRY(find_string(scan, string, text, err));
	text->len--;
	return 0;
}

int scan_message(struct scan *scan, uint32_t message, struct slice *text, struct error *err)
{
	return scan_string(scan, scan->segment->headers + message, text, err);
}

/* Puts a line together from its header, its message and its columns. */
#include "base/simd.h"
#include "base/vectorised.h"
#include "db/segment/chunk.h"
#include "db/segment/segment_reader.h"
#include "db/segment/spell.h"

#define INLINE static inline __attribute__((always_inline))

static int find_item(struct scan *scan, uint32_t id, struct error *err)
{
	const struct packed_block *block = scan->last.block;

	if (!block || id - block->first >= block->count)
		TRY(scan_packed_block_of(scan, id, &block, err));

	const struct block_item *item = block_item_of(block, id - block->first);

	if (!item->is_ready && !block_load_item(block, scan->segment, item))
		return segment_damaged(scan->snapshot->store, scan->segment, err);
	scan->last = (struct scan_item){ block, item, block->first + item->first,
					 item[1].first - item->first };
	return 0;
}

/* Makes scan->last the item that has the string. */
INLINE int turn_to(struct scan *scan, uint32_t id, struct error *err)
{
	return id - scan->last.first < scan->last.count ? 0 : find_item(scan, id, err);
}

/* Holds the header's block apart, as finding the message may release it. */
static int find_header_item(struct scan *scan, uint32_t id, struct error *err)
{
	struct scan_item *in = &scan->header.in;
	struct scan_item message = scan->last;
	uint64_t loads = scan->loads;

	TRY(turn_to(scan, id, err));
	if (in->block != scan->last.block) {
		shared_drop(in->block);
		shared_hold(scan->last.block);
	}
	*in = scan->last;
	if (loads == scan->loads)
		scan->last = message;
	return 0;
}

static int find_header(struct scan *scan, uint32_t id, struct error *err)
{
	struct scan_header *header = &scan->header;
	const struct scan_item *in = &header->in;

	if (id - in->first >= in->count)
		TRY(find_header_item(scan, id, err));
	header->id = header->holes = 0;

	uint32_t member = id - in->first;
	char *text = buf_room(&header->text, string_room(in->block, in->item, member));

	header->len = (uint32_t)(spell_string(in->block, in->item, member, text) - text) - 1;
	if (header->len > LONGEST_HEADER)
		return segment_damaged(scan->snapshot->store, scan->segment, err);
	for (uint32_t start = 0; start < header->len; start += LANES)
		for (unsigned marks = lanes_bits(lanes_at(text + start) <= HOLE_FRACTION); marks;
		     marks &= marks - 1) {
			uint32_t at = start + (uint32_t)__builtin_ctz(marks);

			if (at < header->len && header->holes < MAX_HOLES)
				header->hole_at[header->holes++] = at;
		}
	header->id = id;
	return 0;
}

#define TEN(a, b) \
	{ a, b, '0' }, { a, b, '1' }, { a, b, '2' }, { a, b, '3' }, { a, b, '4' }, { a, b, '5' }, \
		{ a, b, '6' }, { a, b, '7' }, { a, b, '8' }, \
	{ \
		a, b, '9' \
	}
#define HUNDRED(a) \
	TEN(a, '0'), TEN(a, '1'), TEN(a, '2'), TEN(a, '3'), TEN(a, '4'), TEN(a, '5'), TEN(a, '6'), \
		TEN(a, '7'), TEN(a, '8'), TEN(a, '9')

static const char three_digits[1000][4] = { HUNDRED('0'), HUNDRED('1'), HUNDRED('2'), HUNDRED('3'),
					    HUNDRED('4'), HUNDRED('5'), HUNDRED('6'), HUNDRED('7'),
					    HUNDRED('8'), HUNDRED('9') };

/* Writes all nine digits and keeps those that the line had. */
INLINE char *put_fraction(char *at, uint32_t nanos, uint32_t flags)
{
	uint32_t micros = nanos / 1000;
	uint32_t millis = nanos / 1000000;

	memcpy(at, three_digits[MIN(millis, 999)], 4);
	memcpy(at + 3, three_digits[micros - millis * 1000], 4);
	memcpy(at + 6, three_digits[nanos - micros * 1000], 4);
	at += MIN((flags & FLAG_DIGITS) >> FLAG_DIGITS_SHIFT, 9);
	*at = 'Z';
	return at + !!(flags & FLAG_ZULU);
}

struct slice fraction_text(char room[FRACTION_ROOM], uint32_t nanos, uint32_t flags)
{
	return slice_between(room, put_fraction(room, nanos, flags));
}

/* What a line is made of. */
struct parts {
	uint32_t line, header, message, flags, nanos;
	uint32_t host_len;
	const char *host;
};

/* Where the flags are damaged, lines can still be read if their headers have no holes. */
__attribute__((cold)) static int do_without_flags(struct scan *scan, const struct parts *parts,
						  int count, struct error *err)
{
	for (int i = 0; i < count; i++) {
		if (!parts[i].header)
			continue;
		TRY(find_header(scan, parts[i].header, err));
		if (scan->header.holes)
			return segment_damaged(scan->snapshot->store, scan->segment, err);
	}
	return count;
}

/*
 * For some of 64 lines, among those `lines` of their page that will be needed. It goes column by
 * column and asks for the hosts' names early, so that the waits for memory overlap.
 */
INLINE int gather(struct scan *scan, uint32_t word, uint64_t bits, struct range lines,
		  struct parts *parts, struct error *err)
{
	const struct interner *hosts = &scan->snapshot->hosts->names;
	uint32_t page = word * 64 / PAGE_LINES;
	const uint32_t *headers;
	const uint32_t *messages;
	const uint32_t *values;
	uint32_t any = 0;
	int count = 0;

	TRY(scan_part(scan, COLUMN_HEADER, page, lines, &headers, err));
	TRY(scan_part(scan, COLUMN_MESSAGE, page, lines, &messages, err));
	for (; bits; bits &= bits - 1) {
		uint32_t line = word * 64 + (uint32_t)__builtin_ctzll(bits);

		parts[count++] =
			(struct parts){ line, headers[line % PAGE_LINES],
					messages[line % PAGE_LINES], .host = hosts->text.at };
		any |= headers[line % PAGE_LINES];
	}
	if (!any)
		return count;
	any = 0;
	if (scan_part(scan, COLUMN_FLAGS, page, lines, &values, err) < 0)
		return do_without_flags(scan, parts, count, err);
	for (int i = 0; i < count; i++)
		any |= parts[i].flags = values[parts[i].line % PAGE_LINES];
	TRY(any & FLAG_HOST_IN_TEXT ? scan_part(scan, COLUMN_HOST, page, lines, &values, err) : 0);
	for (int i = 0; any & FLAG_HOST_IN_TEXT && i < count; i++) {
		struct slice host = intern_text(hosts, values[parts[i].line % PAGE_LINES]);

		__builtin_prefetch(host.ptr);
		parts[i].host = host.ptr;
		parts[i].host_len = (uint32_t)host.len;
	}
	TRY(any & FLAG_DIGITS ? scan_part(scan, COLUMN_NANOS, page, lines, &values, err) : 0);
	for (int i = 0; any & FLAG_DIGITS && i < count; i++)
		parts[i].nanos = values[parts[i].line % PAGE_LINES];
	return count;
}

INLINE char *put_header(const struct scan_header *header, struct parts parts, char *at)
{
	uint32_t holes = header->holes;
	uint32_t done = 0;

#pragma GCC unroll 3
	for (uint32_t i = 0; i < MAX_HOLES; i++) {
		if (i == holes)
			break;

		uint32_t hole = header->hole_at[i];

		at = copy_in_steps(at, header->text.at + done, hole - done);
		at = header->text.at[hole] == HOLE_HOST
			     ? copy_in_steps(at, parts.host, parts.host_len)
			     : put_fraction(at, parts.nanos, parts.flags);
		done = hole + 1;
	}
	return copy_in_steps(at, header->text.at + done, header->len - done);
}

INLINE int add_line(struct scan *scan, struct parts parts, struct buf *out, struct error *err)
{
	uint32_t message = scan->segment->headers + parts.message;

	if (parts.header && parts.header != scan->header.id)
		TRY(find_header(scan, parts.header, err));
	TRY(turn_to(scan, message, err));

	struct scan_item last = scan->last;
	uint32_t member = message - last.first;
	char *at =
		buf_room(out, LONGEST_HEADER + (size_t)MAX_HOLES * (parts.host_len + TEXT_SLACK) +
				      string_room(last.block, last.item, member));

	if (parts.header)
		at = put_header(&scan->header, parts, at);
	out->len = (size_t)(spell_string(last.block, last.item, member, at) - out->at);
	return 0;
}

VECTORISED int scan_line(struct scan *scan, uint32_t line, struct buf *out, struct error *err)
{
	struct range page = { 0, segment_page_lines(scan->segment, line / PAGE_LINES) };
	struct parts parts = { 0 };

	TRY(gather(scan, line / 64, (uint64_t)1 << line % 64, page, &parts, err));
	return add_line(scan, parts, out, err);
}

VECTORISED int scan_lines(struct scan *scan, const uint64_t *bitmap, uint32_t *line, size_t until,
			  struct buf *out, struct error *err)
{
	enum { WORDS = PAGE_LINES / 64 };
	uint64_t mask = UINT64_MAX << *line % 64;
	uint32_t page = UINT32_MAX;
	struct range lines = { 0 };
	struct parts parts[64];

	for (uint32_t word = *line / 64; word * 64 < scan->segment->lines;
	     word++, mask = UINT64_MAX) {
		if (!(bitmap[word] & mask))
			continue;
		if (page != word / WORDS) {
			page = word / WORDS;
			lines = lines_among(bitmap + (size_t)page * WORDS);
		}

		int count = gather(scan, word, bitmap[word] & mask, lines, parts, err);

		TRY(count);
		for (int i = 0; i < count; i++) {
			*line = parts[i].line;
			if (out->len >= until)
				return 0;
			TRY(add_line(scan, parts[i], out, err));
		}
	}
	*line = SEGMENT_LINES;
	return 0;
}

int scan_string(struct scan *scan, uint32_t string, struct slice *text, struct error *err)
{
	TRY(turn_to(scan, string, err));

	const struct scan_item *last = &scan->last;
	uint32_t member = string - last->first;

	if (last->item->longest) {
		char *at = buf_room(&scan->string, string_room(last->block, last->item, member));

		*text = slice_between(at, spell_string(last->block, last->item, member, at));
	} else {
		*text = block_lines(last->block, last->item->line + member, 1);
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
		if (!block_load_item(block, scan->segment, item))
			return segment_damaged(scan->snapshot->store, scan->segment, err);
		for (uint32_t m = 0; m < item_strings(item); m++) {
			char *at = buf_room(&spelled->text, string_room(block, item, m));

			at = spell_string(block, item, m, at);
			spelled->text.len = (size_t)(at - spelled->text.at);
			vec_push(&spelled->starts, (uint32_t)spelled->text.len);
		}
	}
	*out = spelled;
	return 0;
}

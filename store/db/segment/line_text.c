/*
 * Puts a line together from its header, its message and its columns. Many lines are done in
 * batches: their headers and messages are spelled out first, pattern by pattern.
 */
#include "base/simd.h"
#include "base/vectorised.h"
#include "db/segment/chunk.h"
#include "db/segment/segment_reader.h"
#include "db/segment/spell.h"
#include "db/segment/spell_members.h"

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

/* How many of the next TEXT_SLACK bytes come before a hole. */
INLINE size_t before_hole(const char *at)
{
	uint64_t holes = lanes_bits(lanes_at(at) <= HOLE_FRACTION) |
			 lanes_bits(lanes_at(at + LANES) <= HOLE_FRACTION) << LANES;

	return (size_t)__builtin_ctzll(holes | (uint64_t)1 << TEXT_SLACK);
}

static bool has_holes(struct slice header)
{
	for (size_t i = 0; i < header.len; i++)
		if ((unsigned char)header.ptr[i] <= HOLE_FRACTION)
			return true;
	return false;
}

static int find_header(struct scan *scan, uint32_t id, struct error *err)
{
	struct scan_header *header = &scan->header;
	const struct scan_item *in = &header->in;

	if (id - in->first >= in->count)
		TRY(find_header_item(scan, id, err));
	header->id = 0;

	uint32_t member = id - in->first;
	char *text = buf_room(&header->room, string_room(in->block, in->item, member));

	header->spelled = slice_between(text, spell_string(in->block, in->item, member, text) - 1);
	if (header->spelled.len > LONGEST_HEADER)
		return segment_damaged(scan->snapshot->store, scan->segment, err);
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
	uint32_t line, flags, nanos;
	uint32_t header, message; /* as strings */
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
		if (has_holes(scan->header.spelled))
			return segment_damaged(scan->snapshot->store, scan->segment, err);
	}
	return 0;
}

/*
 * Fills in parts that have their line, among those `lines` of one page that will be needed. It goes
 * column by column and asks for the hosts' names early, so that the waits for memory overlap.
 */
INLINE int gather(struct scan *scan, struct range lines, struct parts *parts, int count,
		  struct error *err)
{
	const struct interner *hosts = &scan->snapshot->hosts->names;
	uint32_t page = parts->line / PAGE_LINES;
	const uint32_t *headers;
	const uint32_t *messages;
	const uint32_t *values;
	uint32_t any = 0;

	TRY(scan_part(scan, COLUMN_HEADER, page, lines, &headers, err));
	TRY(scan_part(scan, COLUMN_MESSAGE, page, lines, &messages, err));
	for (int i = 0; i < count; i++) {
		uint32_t line = parts[i].line;

		parts[i] = (struct parts){ line, .header = headers[line % PAGE_LINES],
					   .message = scan->segment->headers +
						      messages[line % PAGE_LINES],
					   .host = hosts->text.at };
		any |= headers[line % PAGE_LINES];
	}
	if (!any)
		return 0;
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
	return 0;
}

INLINE size_t header_room(const struct parts *parts)
{
	return LONGEST_HEADER + (size_t)MAX_HOLES * (parts->host_len + TEXT_SLACK);
}

/* TEXT_SLACK bytes after the header may be read. */
INLINE char *put_header(struct slice header, const struct parts *parts, char *at)
{
	const char *from = header.ptr;
	const char *end = slice_end(header);

	for (int holes = 0; holes < MAX_HOLES;) {
		size_t plain = before_hole(from);

		memcpy(at, from, TEXT_SLACK);
		if (from + plain >= end)
			return at + (end - from);
		from += plain;
		at += plain;
		if (plain == TEXT_SLACK)
			continue;
		at = *from++ == HOLE_HOST ? copy_in_steps(at, parts->host, parts->host_len)
					  : put_fraction(at, parts->nanos, parts->flags);
		holes++;
	}
	return copy_in_steps(at, from, (size_t)(end - from));
}

VECTORISED int scan_line(struct scan *scan, uint32_t line, struct buf *out, struct error *err)
{
	struct range page = { 0, segment_page_lines(scan->segment, line / PAGE_LINES) };
	struct parts parts = { line };

	TRY(gather(scan, page, &parts, 1, err));
	if (parts.header && parts.header != scan->header.id)
		TRY(find_header(scan, parts.header, err));
	TRY(turn_to(scan, parts.message, err));

	struct scan_item last = scan->last;
	uint32_t member = parts.message - last.first;
	char *at = buf_room(out, header_room(&parts) + string_room(last.block, last.item, member));

	if (parts.header)
		at = put_header(scan->header.spelled, &parts, at);
	out->len = (size_t)(spell_string(last.block, last.item, member, at) - out->at);
	return 0;
}

enum { MOST_BATCH_ROOM = 8 << 10 }; /* for one string */
_Static_assert((int)BATCH_LINES <= MOST_MEMBERS, "a batch may be all of one pattern");

/* The headers or the messages of a batch, without those that repeat the one before. */
struct batch_strings {
	size_t count;
	uint32_t ids[BATCH_LINES];
	struct range places[BATCH_LINES]; /* in scan->batch; empty if it needs too much room */
	uint8_t of_line[BATCH_LINES];
};

INLINE void list_string(struct batch_strings *strings, int line, uint32_t id, uint32_t previous)
{
	strings->ids[strings->count] = id;
	strings->count += !line || id != previous;
	strings->of_line[line] = (uint8_t)(strings->count - 1);
}

/* Spells out these members of the last item, which are those of the strings. */
INLINE void spell_group(struct scan *scan, const uint32_t *members, const uint8_t *which,
			size_t count, struct range *places)
{
	const struct scan_item last = scan->last;
	struct buf *batch = &scan->batch;

	if (!last.item->longest) {
		for (size_t i = 0; i < count; i++) {
			struct slice text =
				block_lines(last.block, last.item->line + members[i], 1);

			text.len = text.len <= MOST_BATCH_ROOM ? text.len : 0;
			copy_in_steps(buf_room(batch, text.len + TEXT_SLACK), text.ptr, text.len);
			places[which[i]].start = (uint32_t)batch->len;
			places[which[i]].end = (uint32_t)(batch->len += text.len);
		}
		return;
	}

	/* An odd number of the processor's cache lines, so that the rows spread over its cache. */
	size_t room = (string_room(last.block, last.item, 0) / 128 * 2 + 3) * 64;
	char *ends[BATCH_LINES];

	room = room <= MOST_BATCH_ROOM ? room : 0;
	buf_room(batch, count * room + TEXT_SLACK);
	for (size_t i = 0; i < count; i++)
		ends[i] = batch->at + batch->len + i * room;
	if (room)
		spell_members(last.block, last.item, members, ends, count);
	for (size_t i = 0; i < count; i++, batch->len += room)
		places[which[i]] =
			(struct range){ (uint32_t)batch->len, (uint32_t)(ends[i] - batch->at) };
}

/* Each round takes the first string that is left, and all others of its item. */
INLINE int spell_strings(struct scan *scan, struct batch_strings *strings, struct error *err)
{
	uint8_t left[BATCH_LINES];
	size_t left_count = 0;

	for (size_t i = 0; i < strings->count; i++) {
		left[left_count] = (uint8_t)i;
		left_count += strings->ids[i] != 0; /* the empty header */
	}
	while (left_count) {
		uint32_t members[BATCH_LINES];
		uint8_t which[BATCH_LINES];
		size_t count = 0;

		TRY(turn_to(scan, strings->ids[left[0]], err));

		const struct scan_item last = scan->last;

		for (size_t i = 0; i < left_count; i++) {
			uint8_t string = left[i];

			left[i - count] = which[count] = string;
			members[count] = strings->ids[string] - last.first;
			count += members[count] < last.count;
		}
		left_count -= count;
		spell_group(scan, members, which, count, strings->places);
	}
	return 0;
}

INLINE struct slice batch_text(const struct scan *scan, const struct batch_strings *strings,
			       int line)
{
	struct range place = strings->places[strings->of_line[line]];

	return (struct slice){ scan->batch.at + place.start, place.end - place.start };
}

/*
 * The output was last read on another core. Short writes would each wait for its old bytes, and a
 * long copy does not.
 */
static void hand_over(struct buf *lines, struct buf *out)
{
	buf_room(out, lines->len + TEXT_SLACK);
	buf_add(out, buf_slice(lines));
	lines->len = 0;
}

/* Appends lines until `out` is that long, and gives how many. */
INLINE int add_batch(struct scan *scan, const struct parts *parts, int count, size_t until,
		     struct buf *out, struct error *err)
{
	struct batch_strings headers = { 0 };
	struct batch_strings messages = { 0 };
	struct buf *lines = &scan->lines;
	int i;

	scan->batch.len = lines->len = 0;
	for (i = 0; i < count; i++) {
		list_string(&headers, i, parts[i].header, parts[i - !!i].header);
		list_string(&messages, i, parts[i].message, parts[i - !!i].message);
	}
	TRY(spell_strings(scan, &headers, err));
	TRY(spell_strings(scan, &messages, err));
	for (i = 0; i < count && out->len + lines->len < until; i++) {
		struct slice message = batch_text(scan, &messages, i);
		struct slice header = batch_text(scan, &headers, i);
		bool has_header = parts[i].header;

		header.len--; /* its LF; one that was not spelled becomes too long */
		if (!message.len || (has_header && header.len > LONGEST_HEADER)) {
			hand_over(lines, out);
			TRY(scan_line(scan, parts[i].line, out, err));
			continue;
		}

		char *at = buf_room(lines, header_room(&parts[i]) + message.len + TEXT_SLACK);

		if (has_header)
			at = put_header(header, &parts[i], at);
		lines->len = (size_t)(copy_in_steps(at, message.ptr, message.len) - lines->at);
	}
	hand_over(lines, out);
	return i;
}

/* Lists up to `most` lines of the bitmap, from one that it has to the end of that page. */
INLINE int list_lines(const uint64_t *bitmap, uint32_t from, struct parts *parts, int most)
{
	uint64_t mask = UINT64_MAX << from % 64 << 1;
	int count = 1;

	parts->line = from;
	for (uint32_t w = from / 64;
	     w < (from / PAGE_LINES + 1) * (PAGE_LINES / 64) && count < most;
	     w++, mask = UINT64_MAX)
		for (uint64_t bits = bitmap[w] & mask; bits && count < most; bits &= bits - 1)
			parts[count++].line = w * 64 + (uint32_t)__builtin_ctzll(bits);
	return count;
}

VECTORISED int scan_lines(struct scan *scan, const uint64_t *bitmap, uint32_t *line, size_t until,
			  struct buf *out, struct error *err)
{
	const size_t words = (scan->segment->lines + 63) / 64;
	const size_t usual_length = scan->segment->bytes / scan->segment->lines + 1;
	struct parts parts[BATCH_LINES];

	for (*line = next_line_among(bitmap, words, *line);
	     *line < SEGMENT_LINES && out->len < until;) {
		uint32_t page = *line / PAGE_LINES;
		int count =
			list_lines(bitmap, *line, parts,
				   (int)MIN((until - out->len) / usual_length + 1, BATCH_LINES));

		scan_drop_blocks_before(scan, page);
		TRY(gather(scan, lines_among(bitmap + (size_t)page * PAGE_LINES / 64), parts, count,
			   err));
		count = add_batch(scan, parts, count, until, out, err);
		TRY(count);
		*line = next_line_among(bitmap, words, parts[count - 1].line + 1);
	}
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

VECTORISED int scan_messages(struct scan *scan, const uint32_t *messages, int count,
			     struct slice *texts, struct error *err)
{
	struct batch_strings strings = { 0 };
	const uint32_t first = scan->segment->headers;

	scan->batch.len = 0;
	for (int i = 0; i < count; i++)
		list_string(&strings, i, first + messages[i], first + messages[i - !!i]);
	TRY(spell_strings(scan, &strings, err));
	for (int i = 0; i < count; i++)
		texts[i] = batch_text(scan, &strings, i);
	return 0;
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

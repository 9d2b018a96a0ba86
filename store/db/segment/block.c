#include "db/segment/block.h"

#include "base/vectorised.h"
#include "base/wire.h"
#include "db/snapshot/descriptor.h"

enum { FULL_TEXT = 8 << 10, FULL_DIGITS = 4 << 10 };

void block_writer_release(struct block_writer *w)
{
	buf_release(&w->families);
	buf_release(&w->text);
	buf_release(&w->digits);
}

void block_add_single(struct block_writer *w, struct slice text)
{
	buf_add(&w->text, text);
	buf_addc(&w->text, '\n');
	w->strings++;
	w->singles++;
}

/* Sets a byte of `differs` for each place where some member is not as the first. */
VECTORISED static void compare(const struct interner *strings, const uint32_t *members,
			       uint32_t count, char *restrict differs)
{
	struct slice first = intern_text(strings, members[0]);

	memset(differs, 0, first.len);
	for (uint32_t m = 1; m < count; m++) {
		const char *other = intern_text(strings, members[m]).ptr;

		for (size_t i = 0; i < first.len; i++)
			differs[i] = (char)(differs[i] | (first.ptr[i] ^ other[i]));
	}
}

static void add_digits(struct block_writer *w, const struct interner *strings,
		       const uint32_t *members, uint32_t count, const uint16_t *gaps,
		       size_t gap_count)
{
	size_t bytes = (w->digit_count + count * gap_count + 1) / 2;
	uint64_t n = w->digit_count;

	memset(buf_room(&w->digits, bytes - w->digits.len + 1), 0, bytes - w->digits.len);
	w->digits.len = bytes;

	unsigned char *out = (unsigned char *)w->digits.at;

	for (uint32_t m = 0; m < count; m++) {
		const unsigned char *text =
			(const unsigned char *)intern_text(strings, members[m]).ptr;

		for (size_t g = 0; g < gap_count; g++, n++) {
			unsigned c = text[gaps[g]];

			out[n / 2] |= (unsigned char)(((c & 15) + (c >> 6) * 9) << n % 2 * 4);
		}
	}
	w->digit_count = n;
}

struct slice block_add_family(struct block_writer *w, const struct interner *strings,
			      const uint32_t *members, uint32_t count, struct slice stencil)
{
	char differs[LONGEST_STENCIL];
	uint16_t gaps[LONGEST_STENCIL];
	size_t gap_count = 0;
	size_t start = w->text.len;

	compare(strings, members, count, differs);
	buf_add(&w->text, intern_text(strings, members[0]));
	buf_addc(&w->text, '\n');
	for (size_t i = 0; i < stencil.len; i++) {
		if (!differs[i])
			continue;
		w->text.at[start + i] = stencil.ptr[i];
		gaps[gap_count++] = (uint16_t)i;
	}
	add_digits(w, strings, members, count, gaps, gap_count);
	put_uint(&w->families, w->singles);
	put_uint(&w->families, count);
	w->strings += count;
	w->singles = 0;
	return (struct slice){ w->text.at + start, stencil.len };
}

bool block_is_full(const struct block_writer *w)
{
	return w->text.len >= FULL_TEXT || w->digits.len >= FULL_DIGITS;
}

void block_finish(struct block_writer *w, struct buf *out)
{
	put_text(out, buf_slice(&w->families));
	buf_add(out, buf_slice(&w->digits));
	w->families.len = w->text.len = w->digits.len = 0;
	w->digit_count = w->strings = w->singles = 0;
}

static void block_free(void *object)
{
	struct packed_block *block = object;

	buf_release(&block->text);
	buf_release(&block->digits);
	vec_release(&block->gaps);
	vec_release(&block->items);
	free(block);
}

static void add_gap(struct packed_block *block, struct block_item *item, size_t place, char mark)
{
	uint8_t letters = (uint8_t)((mark & 1 ? 'A' : 'a') - '9' - 1);
	struct gap *last = item->width++ ? vec_last(&block->gaps) : NULL;

	if (last && last->place + last->width == place && last->width < WIDEST_GAP &&
	    last->letters == letters)
		last->width++;
	else
		vec_push(&block->gaps, (struct gap){ (uint16_t)place, 1, letters });
}

/* The text has slack for reading past its end. */
static void find_gaps(struct packed_block *block, struct block_item *item, struct slice stencil)
{
	for (size_t at = 0; at < stencil.len; at += 8) {
		uint64_t word;

		memcpy(&word, stencil.ptr + at, sizeof(word));
		for (word = le64toh(word) & 0x8080808080808080; word; word &= word - 1) {
			size_t place = at + (size_t)__builtin_ctzll(word) / 8;

			if (place < stencil.len)
				add_gap(block, item, place, stencil.ptr[place]);
		}
	}
}

/* Takes the next item from the text. `members` is 0 for a single string. */
static bool add_item(struct packed_block *block, uint64_t members)
{
	struct block_item *item = vec_last(&block->items);
	struct slice rest = slice_from(buf_slice(&block->text), item->start);
	struct slice text;

	if (MAX(members, 1) > block->count - item->first || !slice_cut(&rest, '\n', &text) ||
	    (members && text.len > LONGEST_STENCIL))
		return false;
	if (members)
		find_gaps(block, item, text);

	struct block_item next = { item->first + (uint32_t)MAX(members, 1),
				   item->start + (uint32_t)text.len + 1, (uint32_t)block->gaps.len,
				   item->digit + (uint32_t)members * item->width };

	vec_push(&block->items, next);
	return next.digit / 2 <= block->digits.len;
}

static bool add_items(struct packed_block *block, struct wire families)
{
	while (families.in.len) {
		for (uint64_t singles = get_uint(&families); singles; singles--)
			if (!add_item(block, 0))
				return false;

		uint64_t members = get_uint(&families);

		if (!members || !add_item(block, members))
			return false;
	}
	while (vec_last(&block->items)->first < block->count)
		if (!add_item(block, 0))
			return false;
	return vec_last(&block->items)->start == block->text.len;
}

struct packed_block *block_new(void)
{
	struct packed_block *block = NEW(struct packed_block);

	shared_init(&block->shared, block_free);
	vec_reserve(&block->gaps, 64);
	vec_reserve(&block->items, 64);
	return block;
}

void block_clear(struct packed_block *block)
{
	block->gaps.len = block->items.len = 0;
}

bool block_decode(struct packed_block *block)
{
	struct wire in = { buf_slice(&block->digits) };
	struct wire families = { get_text(&in) };

	vec_push(&block->items,
		 (struct block_item){ .digit = 2 * (uint32_t)(block->digits.len - in.in.len) });
	return !in.bad && add_items(block, families) &&
	       block->digits.len == (vec_last(&block->items)->digit + 1) / 2;
}

size_t block_cost(const struct packed_block *block)
{
	return sizeof(*block) + block->text.cap + block->digits.cap +
	       block->gaps.cap * sizeof(struct gap) + block->items.cap * sizeof(struct block_item);
}

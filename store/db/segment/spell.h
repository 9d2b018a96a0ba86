/*
 * Turns a block's strings and values back into text. Most pieces are short, so they are copied in
 * whole steps: each function may write TEXT_SLACK bytes past the end that it gives. The lists that
 * it reads must be expanded.
 */
#pragma once

#include "db/codec/limits.h"
#include "db/segment/block.h"

#define SPELL static inline __attribute__((always_inline))

SPELL char *copy_in_steps(char *to, const char *from, size_t n)
{
	typedef char step __attribute__((vector_size(TEXT_SLACK), aligned(1), may_alias));

	*(step *)to = *(const step *)from;
	if (__builtin_expect(n <= TEXT_SLACK, 1))
		return to + n;
	if (n > (size_t)8 * TEXT_SLACK)
		return mempcpy(to, from, n);
	for (size_t done = TEXT_SLACK; done < n; done += TEXT_SLACK)
		*(step *)(to + done) = *(const step *)(from + done);
	return to + n;
}

#define EACH_BYTE(value) (UINT64_MAX / 255 * (value))

SPELL void put_eight(char *at, uint64_t characters)
{
	memcpy(at, &(uint64_t){ htole64(characters) }, sizeof(characters));
}

/* A number below 10^8 as a digit in each byte, the first in the lowest. */
SPELL uint64_t eight_digits(uint32_t number)
{
	uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
	uint64_t high = fours * 10486 >> 20 & 0x0000007f0000007f;
	uint64_t twos = high | (fours - high * 100) << 16;

	high = twos * 103 >> 10 & 0x000f000f000f000f;
	return high | (twos - high * 10) << 8;
}

/* How many of eight such digits are leading zeros. The last one never is. */
SPELL uint32_t leading_zeros(uint64_t digits)
{
	return (uint32_t)__builtin_ctzll(digits | (uint64_t)1 << 56) / 8;
}

/* `extra` digits beyond the form's marks go to the first of them. */
SPELL char *fill_form(const struct packed_block *block, struct value_form form, const char *digits,
		      uint32_t extra, char *at)
{
	for (const struct form_stretch *s = block->stretches.at + form.stretch;; s++, extra = 0) {
		at = copy_in_steps(at, block->text.at + s->start, s->len);
		if (!s->digits)
			return at;
		at = copy_in_steps(at, digits, s->digits + extra);
		digits += s->digits + extra;
	}
}

/* The same for up to eight digits, which stay in a register. */
SPELL char *fill_short_form(const struct packed_block *block, struct value_form form,
			    uint32_t number, char *at)
{
	uint64_t digits = eight_digits(number);
	uint32_t count = MAX(8 - leading_zeros(digits), form.digits);
	uint32_t extra = count - form.digits;

	digits = (digits + EACH_BYTE('0')) >> (8 - count) * 8;
	for (const struct form_stretch *s = block->stretches.at + form.stretch;; s++, extra = 0) {
		uint32_t width = s->digits;

		at = copy_in_steps(at, block->text.at + s->start, s->len);
		if (!width)
			return at;
		put_eight(at, digits);
		at += width + extra;
		digits >>= (width + extra) * 8 % 64;
	}
}

SPELL char *spell_decimal(const struct packed_block *block, struct value_form form, uint64_t number,
			  char *at)
{
	const uint64_t eight = 100000000;

	if (number < eight && form.digits <= 8)
		return fill_short_form(block, form, (uint32_t)number, at);

	uint64_t low = eight_digits((uint32_t)(number % eight));
	uint64_t middle = eight_digits((uint32_t)(number / eight % eight));
	uint64_t high =
		number < eight * eight ? 0 : eight_digits((uint32_t)(number / eight / eight));
	uint32_t count = high ? 24 - leading_zeros(high) : middle ? 16 - leading_zeros(middle) : 0;
	char digits[24 + TEXT_SLACK];

	count = MAX(count, form.digits);
	put_eight(digits, high + EACH_BYTE('0'));
	put_eight(digits + 8, middle + EACH_BYTE('0'));
	put_eight(digits + 16, low + EACH_BYTE('0'));
	return fill_form(block, form, digits + 24 - count, count - form.digits, at);
}

SPELL char *spell_address(uint64_t address, char *at)
{
#pragma GCC unroll 4
	for (int shift = 24; shift >= 0; shift -= 8) {
		uint32_t byte = address >> shift & UINT8_MAX;
		uint32_t zeros = (byte < 10) + (byte < 100);
		uint64_t text = (byte / 100 | byte / 10 % 10 << 8 | byte % 10 << 16) + 0x2e303030;

		put_eight(at, text >> zeros * 8);
		at += 4 - zeros;
	}
	return at - 1;
}

SPELL uint64_t eight_hex_digits(uint32_t number, char ten)
{
	uint64_t x = number;

	x = (x | x << 16) & 0x0000ffff0000ffff;
	x = (x | x << 8) & 0x00ff00ff00ff00ff;
	x = __builtin_bswap64((x | x << 4) & EACH_BYTE(15));
	return x + EACH_BYTE('0') +
	       ((x + EACH_BYTE(6)) >> 4 & EACH_BYTE(1)) * (uint64_t)(ten - '9' - 1);
}

SPELL char *spell_hex(const struct packed_block *block, const struct block_variable *v,
		      uint32_t member, char *at)
{
	struct value_form form = block->forms.at[v->form];
	const struct number_list *list = &block->lists.at[v->list + 1];
	char ten = v->kind == VARIABLE_HEX ? 'a' : 'A';
	char digits[MOST_HEX_DIGITS + TEXT_SLACK];

	for (uint32_t done = 0; done < form.digits; done += HEX_IN_A_NUMBER) {
		uint64_t number =
			number_list_at(list++, member)
			<< (HEX_IN_A_NUMBER - MIN(form.digits - done, HEX_IN_A_NUMBER)) * 4;

		put_eight(digits + done, eight_hex_digits((uint32_t)(number >> 32), ten));
		put_eight(digits + done + 8, eight_hex_digits((uint32_t)number, ten));
	}
	return fill_form(block, form, digits, 0, at);
}

/* Needs no more room than its item's longest string. */
SPELL char *spell_value(const struct packed_block *block, const struct block_variable *v,
			uint32_t member, char *at)
{
	const struct number_list *lists = &block->lists.at[v->list];

	if (v->kind == VARIABLE_ADDRESS)
		return spell_address(number_list_at(lists + 1, member), at);
	if (v->kind >= VARIABLE_HEX)
		return spell_hex(block, v, member, at);

	uint32_t form = v->form_count > 1 ? variable_form_at(block, v, member) : 0;

	if (v->kind == VARIABLE_DECIMAL)
		return spell_decimal(block, block->forms.at[v->form + form],
				     number_list_at(lists + 1, member), at);

	struct slice text = block_lines(block, v->line + form, 1);

	return copy_in_steps(at, text.ptr, text.len - 1);
}

/* No less than spell_string() needs, with the slack. */
SPELL size_t string_room(const struct packed_block *block, const struct block_item *item,
			 uint32_t member)
{
	return TEXT_SLACK +
	       (item->longest ? item->longest : block_lines(block, item->line + member, 1).len);
}

/* One of the item's strings, with its LF. */
char *spell_string(const struct packed_block *block, const struct block_item *item, uint32_t member,
		   char *at);

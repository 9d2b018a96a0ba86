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
	/* A call of memcpy() would make every loop around this save its registers. */
	for (size_t done = TEXT_SLACK; done < n; done += TEXT_SLACK)
		*(step *)(to + done) = *(const step *)(from + done);
	return to + n;
}

#define EACH_BYTE(value) (UINT64_MAX / 255 * (value))

SPELL void put_eight(char *at, uint64_t characters)
{
	memcpy(at, &(uint64_t){ htole64(characters) }, sizeof(characters));
}

enum { SHORT_NUMBER = 100000000 }; /* is the first that has more than eight digits */

/* A short number as a digit in each byte, the first in the lowest. */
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

/* What spelling one variable needs. As a local it stays in registers, while text is written. */
struct value_speller {
	enum variable_kind kind;
	const char *text;
	const uint32_t *lines;          /* from that of its first form on */
	const struct value_form *forms; /* its own, unless it is text */
	const struct form_stretch *stretches;
	uint32_t last_form;
	struct number_list of_forms, numbers;
	const struct number_list *all_numbers;
};

SPELL struct value_speller speller_of(const struct packed_block *block,
				      const struct block_variable *v)
{
	const struct number_list *lists = &block->lists.at[v->list];
	bool is_text = v->kind == VARIABLE_TEXT;

	return (struct value_speller){ v->kind,
				       block->text.at,
				       block->lines.at + v->line,
				       is_text ? NULL : block->forms.at + v->form,
				       block->stretches.at,
				       v->form_count - 1,
				       lists[0],
				       lists[!is_text],
				       lists + 1 };
}

/* A value's digits. Those beyond its form's marks go to the first of them. */
struct value_digits {
	const char *start;
	uint32_t form, extra;
};

/* Room for them. */
enum { DECIMAL_ROOM = 24, DIGITS_ROOM = MOST_HEX_DIGITS + TEXT_SLACK };

SPELL uint32_t form_of_member(const struct value_speller *v, uint32_t member)
{
	uint64_t form = v->last_form ? number_list_at(&v->of_forms, member) : 0;

	return (uint32_t)MIN(form, v->last_form);
}

SPELL struct value_digits decimal_digits(const struct value_speller *v, uint32_t member, char *room)
{
	uint64_t number = number_list_at(&v->numbers, member);
	uint32_t form = form_of_member(v, member);
	uint32_t marks = v->forms[form].digits;
	uint32_t count = 0;
	uint64_t digits;

	do {
		digits = eight_digits((uint32_t)(number % SHORT_NUMBER));
		count += 8;
		put_eight(room + DECIMAL_ROOM - count, digits + EACH_BYTE('0'));
		number /= SHORT_NUMBER;
	} while (number || count < marks);
	count = MAX(count - leading_zeros(digits), marks);
	return (struct value_digits){ room + DECIMAL_ROOM - count, form, count - marks };
}

SPELL void put_sixteen_hex_digits(char *at, uint64_t number, uint8_t ten)
{
	typedef uint8_t eight_bytes __attribute__((vector_size(8)));
	typedef uint16_t eight_pairs __attribute__((vector_size(16)));
	typedef int8_t sixteen_digits __attribute__((vector_size(16)));
	eight_pairs pairs = __builtin_convertvector((eight_bytes)htobe64(number), eight_pairs);
	sixteen_digits digits = (sixteen_digits)(pairs >> 4 | (pairs & 15) << 8);

	digits += '0' + ((digits > 9) & (int8_t)(ten - '9' - 1));
	memcpy(at, &digits, sizeof(digits));
}

SPELL struct value_digits hex_digits(const struct value_speller *v, uint32_t member, char *room)
{
	const struct number_list *list = v->all_numbers;
	uint32_t marks = v->forms->digits;

	for (uint32_t done = 0; done < marks; done += HEX_IN_A_NUMBER)
		put_sixteen_hex_digits(
			room + done,
			number_list_at(list++, member)
				<< (HEX_IN_A_NUMBER - MIN(marks - done, HEX_IN_A_NUMBER)) * 4,
			v->kind == VARIABLE_HEX ? 'a' : 'A');
	return (struct value_digits){ room };
}

SPELL char *fill_form(const struct value_speller *v, struct value_digits digits, char *at)
{
	for (const struct form_stretch *s = v->stretches + v->forms[digits.form].stretch;; s++) {
		size_t width = s->digits;

		at = copy_in_steps(at, v->text + s->start, s->len);
		if (!width)
			return at;
		width += digits.extra;
		at = copy_in_steps(at, digits.start, width);
		digits.start += width;
		digits.extra = 0;
	}
}

/* A short number with at least so many digits, the first in the lowest byte, and how many. */
SPELL uint64_t short_digits(uint64_t number, uint32_t marks, uint32_t *count)
{
	uint64_t digits = eight_digits((uint32_t)number);

	*count = MAX(8 - leading_zeros(digits), marks);
	return (digits + EACH_BYTE('0')) >> (8 - *count) * 8;
}

/* As fill_form() for up to eight digits, which stay in a register. */
SPELL char *fill_short_form(const struct value_speller *v, struct value_form form, uint64_t number,
			    char *at)
{
	uint32_t count;
	uint64_t digits = short_digits(number, form.digits, &count);
	uint32_t extra = count - form.digits;

	for (const struct form_stretch *s = v->stretches + form.stretch;; s++, extra = 0) {
		uint32_t width = s->digits;

		at = copy_in_steps(at, v->text + s->start, s->len);
		if (!width)
			return at;
		put_eight(at, digits);
		at += width + extra;
		digits >>= (width + extra) * 8 % 64;
	}
}

/* For each byte of an address: its digits and a dot, and in the top half how many those are. */
extern const uint64_t address_parts[UINT8_MAX + 1];

SPELL char *spell_address(uint64_t address, char *at)
{
#pragma GCC unroll 4
	for (int shift = 24; shift >= 0; shift -= 8) {
		uint64_t part = address_parts[address >> shift & UINT8_MAX];

		put_eight(at, part);
		at += part >> 32;
	}
	return at - 1;
}

SPELL char *spell_text(const struct value_speller *v, uint32_t member, char *at)
{
	const uint32_t *line = v->lines + form_of_member(v, member);

	return copy_in_steps(at, v->text + line[0], line[1] - line[0] - 1);
}

/* Needs no more room than its item's longest string. */
SPELL char *spell_value(const struct packed_block *block, const struct block_variable *variable,
			uint32_t member, char *at)
{
	const struct value_speller v = speller_of(block, variable);
	char room[DIGITS_ROOM];

	if (v.kind == VARIABLE_TEXT)
		return spell_text(&v, member, at);
	if (v.kind == VARIABLE_ADDRESS)
		return spell_address(number_list_at(&v.numbers, member), at);
	if (v.kind != VARIABLE_DECIMAL)
		return fill_form(&v, hex_digits(&v, member, room), at);

	uint64_t number = number_list_at(&v.numbers, member);
	struct value_form form = v.forms[form_of_member(&v, member)];

	return number < SHORT_NUMBER && form.digits <= 8
		       ? fill_short_form(&v, form, number, at)
		       : fill_form(&v, decimal_digits(&v, member, room), at);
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

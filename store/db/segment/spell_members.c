#include "db/segment/spell_members.h"

#include "base/simd.h"
#include "base/vectorised.h"
#include "db/segment/spell.h"

/* One variable of the strings, and the pattern's text before it. */
struct spelled_column {
	const struct packed_block *block;
	const struct block_variable *variable;
	struct slice before;
	const uint32_t *members;
	char **at;
	size_t count;
};

SPELL char *put_before(const struct spelled_column *c, size_t i)
{
	return copy_in_steps(c->at[i], c->before.ptr, c->before.len);
}

VECTORISED static void spell_texts(const struct spelled_column *column)
{
	const struct spelled_column c = *column;
	const struct value_speller v = speller_of(c.block, c.variable);

	for (size_t i = 0; i < c.count; i++)
		c.at[i] = spell_text(&v, c.members[i], put_before(&c, i));
}

VECTORISED static void spell_addresses(const struct spelled_column *column)
{
	const struct spelled_column c = *column;
	const struct value_speller v = speller_of(c.block, c.variable);

	for (size_t i = 0; i < c.count; i++)
		c.at[i] =
			spell_address(number_list_at(&v.numbers, c.members[i]), put_before(&c, i));
}

enum { MOST_GROUPS = MOST_MEMBERS * DECIMAL_ROOM / 8 }; /* of eight decimal digits */

/* The digits of each member's value, in rows of one width. They end with their row. */
struct digit_rows {
	size_t width;
	uint32_t counts[MOST_MEMBERS]; /* without leading zeros, unless all rows have those */
	char text[MOST_MEMBERS * MOST_HEX_DIGITS + DIGITS_ROOM];
};

/*
 * Writes eight digits for each short number. Each pass halves the digits in a number, and is plain
 * enough to be vectorised.
 */
SPELL void put_digit_groups(char *restrict out, const uint32_t *restrict groups, size_t count)
{
	uint16_t fours[MOST_GROUPS * 2];
	uint16_t twos[MOST_GROUPS * 4];

	for (size_t i = 0; i < count; i++) {
		fours[2 * i] = (uint16_t)(groups[i] / 10000);
		fours[2 * i + 1] = (uint16_t)(groups[i] % 10000);
	}
	for (size_t i = 0; i < 2 * count; i++) {
		twos[2 * i] = fours[i] / 100;
		twos[2 * i + 1] = fours[i] % 100;
	}
	for (size_t i = 0; i < 4 * count; i++) {
		out[2 * i] = (char)('0' + twos[i] / 10);
		out[2 * i + 1] = (char)('0' + twos[i] % 10);
	}
}

/* `groups` is how many of eight digits make a row, and a constant. */
SPELL void split_decimals(const struct spelled_column *c, size_t groups, uint32_t *restrict out,
			  uint32_t *restrict counts)
{
	const struct number_list numbers = c->block->lists.at[c->variable->list + 1];

	for (size_t i = 0; i < c->count; i++, out += groups) {
		uint64_t number = number_list_at(&numbers, c->members[i]);

		counts[i] = decimal_length(number);
		for (size_t group = groups - 1; group; group--, number /= SHORT_NUMBER)
			out[group] = (uint32_t)(number % SHORT_NUMBER);
		out[0] = (uint32_t)number;
	}
}

/* The same for numbers of one group, whose digits are counted in vectors. */
SPELL void take_short_decimals(const struct spelled_column *c, uint32_t *restrict out,
			       uint32_t *restrict counts)
{
	const struct number_list numbers = c->block->lists.at[c->variable->list + 1];
	const size_t count = c->count;

	for (size_t i = 0; i < count; i++)
		out[i] = (uint32_t)(bits_at(numbers.bits, (size_t)c->members[i] * numbers.width) &
				    numbers.mask);
	for (size_t i = 0; i < count; i++) {
		int32_t number = (int32_t)(out[i] += (uint32_t)numbers.base);
		uint32_t digits = 0;

#pragma GCC unroll 8
		for (int32_t power = 1; power < SHORT_NUMBER; power *= 10)
			digits += number >= power;
		counts[i] = digits;
	}
}

VECTORISED static void find_decimals(const struct spelled_column *c, struct digit_rows *rows)
{
	const struct block_variable *v = c->variable;
	uint32_t most = decimal_length(number_list_most(&c->block->lists.at[v->list + 1]));
	uint32_t groups[MOST_GROUPS];

	rows->width = (size_t)(MAX(most, v->most_marks) + 7) / 8 * 8;
	if (rows->width == 8)
		take_short_decimals(c, groups, rows->counts);
	else if (rows->width == 16)
		split_decimals(c, 2, groups, rows->counts);
	else
		split_decimals(c, 3, groups, rows->counts);
	put_digit_groups(rows->text, groups, c->count * rows->width / 8);
}

VECTORISED static void find_hexadecimals(const struct spelled_column *column,
					 struct digit_rows *rows)
{
	const struct spelled_column c = *column;
	const struct value_speller v = speller_of(c.block, c.variable);

	rows->width = v.forms->digits;
	memset(rows->counts, 0, c.count * sizeof(*rows->counts));
	for (size_t i = 0; i < c.count; i++)
		hex_digits(&v, c.members[i], rows->text + i * v.forms->digits);
}

VECTORISED static void fill_forms(const struct spelled_column *column,
				  const struct digit_rows *rows)
{
	const struct spelled_column c = *column;
	const struct value_speller v = speller_of(c.block, c.variable);
	const char *end = rows->text;

	for (size_t i = 0, width = rows->width; i < c.count; i++) {
		uint32_t form = form_of_member(&v, c.members[i]);
		uint32_t marks = v.forms[form].digits;
		uint32_t count = MAX(rows->counts[i], marks);

		end += width;
		c.at[i] = fill_form(&v, (struct value_digits){ end - count, form, count - marks },
				    put_before(&c, i));
	}
}

/* What follows a form's first marks, as pieces that are each filled in with one shuffle. */
enum { MOST_PIECES = 4 };

struct form_rest {
	size_t len, pieces;
	struct form_piece {
		byte_lanes text, is_mark, picks;
		size_t digits_before;
	} piece[MOST_PIECES];
};

SPELL byte_lanes pick_lanes(byte_lanes bytes, byte_lanes picks)
{
#ifdef __clang__
	byte_lanes picked = { 0 };

	for (int i = 0; i < LANES; i++)
		picked[i] = bytes[picks[i]];
	return picked;
#else
	return __builtin_shuffle(bytes, picks);
#endif
}

SPELL void cut_into_pieces(struct slice text, struct form_rest *rest)
{
	size_t digits = 0;

	rest->len = text.len;
	rest->pieces = (text.len + LANES - 1) / LANES;
	for (size_t p = 0; p < rest->pieces; p++) {
		struct form_piece *piece = &rest->piece[p];
		byte_lanes bytes = lanes_at(text.ptr + p * LANES);

		piece->is_mark = (byte_lanes)(bytes == DIGIT_MARK);
		piece->text = bytes & ~piece->is_mark;
		piece->digits_before = digits;
		for (int i = 0; i < LANES; i++) {
			piece->picks[i] = (unsigned char)(digits - piece->digits_before);
			digits += text.ptr[p * LANES + (size_t)i] == DIGIT_MARK;
		}
	}
}

/* For a variable with one form, which has marks. False if too much follows the first of them. */
VECTORISED static bool fill_only_form(const struct spelled_column *column,
				      const struct digit_rows *rows)
{
	const struct spelled_column c = *column;
	const struct value_form form = c.block->forms.at[c.variable->form];
	const struct form_stretch first = c.block->stretches.at[form.stretch];
	const char *prefix = c.block->text.at + first.start;
	struct slice after =
		slice_from(block_line(c.block, c.variable->line), first.len + first.digits);
	const size_t later_digits = form.digits - first.digits;
	const char *later = rows->text + rows->width - later_digits;
	struct form_rest rest;

	if (after.len > (size_t)MOST_PIECES * LANES)
		return false;
	cut_into_pieces(after, &rest);
	for (size_t i = 0, width = rows->width; i < c.count; i++, later += width) {
		size_t first_digits = MAX(rows->counts[i], form.digits) - later_digits;
		char *at = put_before(&c, i);

		if (first.len)
			at = copy_in_steps(at, prefix, first.len);
		at = copy_in_steps(at, later - first_digits, first_digits);
		for (size_t p = 0; p < rest.pieces; p++) {
			const struct form_piece *piece = &rest.piece[p];
			byte_lanes digits = lanes_at(later + piece->digits_before);
			byte_lanes both =
				piece->text | (pick_lanes(digits, piece->picks) & piece->is_mark);

			memcpy(at + p * LANES, &both, LANES);
		}
		c.at[i] = at + rest.len;
	}
	return true;
}

static void spell_column(const struct spelled_column *c)
{
	const struct block_variable *v = c->variable;
	struct digit_rows rows;

	if (v->kind == VARIABLE_TEXT) {
		spell_texts(c);
	} else if (v->kind == VARIABLE_ADDRESS) {
		spell_addresses(c);
	} else {
		(v->kind == VARIABLE_DECIMAL ? find_decimals : find_hexadecimals)(c, &rows);
		if (v->form_count > 1 || !v->most_marks || !fill_only_form(c, &rows))
			fill_forms(c, &rows);
	}
}

VECTORISED void spell_members(const struct packed_block *block, const struct block_item *item,
			      const uint32_t *members, char **at, size_t count)
{
	const struct slice after = slice_between(block->text.at + item->after,
						 slice_end(block_lines(block, item->line, 1)));

	for (uint32_t i = item->variable; i < item[1].variable; i++) {
		const struct block_variable *v = &block->variables.at[i];
		struct slice before = { block->text.at + v->before, v->before_len };

		spell_column(&(struct spelled_column){ block, v, before, members, at, count });
	}
	for (size_t i = 0; i < count; i++)
		at[i] = copy_in_steps(at[i], after.ptr, after.len);
}

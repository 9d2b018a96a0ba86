/* Reads numbers as tools, spreadsheets and people write them. */
#pragma once

#include "base/decimal.h"

enum cell_kind {
	CELL_NUMBER,
	CELL_MISSING, /* empty, or a way to say that there is no value; the text is the reason */
	CELL_TEXT,
};

struct number_reading {
	struct number number;
	struct slice unit; /* inside the text; empty if there is none */
	/* The other decimal mark would give another number, as for 1,234 and 1.234. */
	bool ambiguous;
};

/*
 * Reads a whole trimmed cell, given its file's decimal mark, '.' or ','. The other of the two, a
 * space or an apostrophe may group digits, in threes or in the Indian way. A unit may follow: a
 * known one at once, or any word after a space.
 */
enum cell_kind number_read(struct slice text, char decimal, struct number_reading *out);

/*
 * A quick way to read the commonest numbers: at most 19 bytes of digits, with perhaps the decimal
 * mark among them. With 0 as that mark it takes only whole numbers. It gives what number_read()
 * would, and false for any other text.
 */
static inline bool number_read_digits(struct slice text, char decimal, struct number *out)
{
	const char *end = slice_end(text);
	const char *point = NULL;
	uint64_t digits = 0;

	if (!text.len || text.len > 19)
		return false;
	for (const char *at = text.ptr; at < end; at++) {
		uint64_t digit = (uint64_t)(unsigned char)*at - '0';

		if (digit <= 9)
			digits = digits * 10 + digit;
		else if (decimal && *at == decimal && !point && at > text.ptr)
			point = at;
		else
			return false;
	}
	*out = (struct number){ digits, point ? (int32_t)(point + 1 - end) : 0 };
	return true;
}

/* Whether all the text is a number as programs write one, such as 007, -1.50, .5 or 1e3. */
bool number_read_plain(struct slice text, struct number *out);

/* If the text is a number with only one of the two decimal marks, gives that mark; otherwise 0. */
char number_decimal_mark(struct slice text);

/* Whether the text is empty, `N/A`, `<not counted>` or one of their kin. */
bool number_is_missing(struct slice text);
bool number_is_unit(struct slice text);

static inline char other_decimal_mark(char decimal)
{
	return decimal == '.' ? ',' : '.';
}

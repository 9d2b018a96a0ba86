/* Reads numbers as tools, spreadsheets and people write them. */
#pragma once

#include "formats/number.h"

enum cell_kind {
	CELL_NUMBER,
	CELL_MISSING, /* empty, or a way to say that there is no value; the text is the reason */
	CELL_TEXT,
};

struct reading {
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
enum cell_kind number_read(struct slice text, char decimal, struct reading *out);

/* The decimal mark under which alone the text is a number, or 0 if it does not tell. */
char number_decimal_mark(struct slice text);

/* Whether the text is empty, `N/A`, `<not counted>` or one of their kin. */
bool number_is_missing(struct slice text);
bool number_is_unit(struct slice text);

static inline char other_decimal_mark(char decimal)
{
	return decimal == '.' ? ',' : '.';
}

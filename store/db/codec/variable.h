/*
 * The values that one variable of a pattern (pattern.h) has in many strings, stored as what they
 * are. Each value is a form, which is text with DIGIT_MARK for its digits, and the numbers that
 * fill those in. With # for the mark:
 *
 *   values               kind      forms         numbers
 *   GET, POST, GET       text      GET, POST
 *   1.50, 12.25, -0      decimal   #.##, -#      150, 1225, 0
 *   007, 1e3             decimal   ###, #e#      7, 13
 *   0x1f3a, 0x1c07       hex       0x1###        0xf3a, 0xc07
 *   10.0.0.1             address   #.#.#.#       0x0a000001
 *
 * A decimal number is padded with zeros to its form's marks, and the first marks take any digits
 * beyond those. So the text always comes back as it was written.
 */
#pragma once

#include "base/simd.h"
#include "db/codec/number_list.h"
#include "db/codec/pattern.h"

enum variable_kind {
	VARIABLE_TEXT,
	VARIABLE_DECIMAL,
	VARIABLE_ADDRESS,
	VARIABLE_HEX,
	VARIABLE_UPPER_HEX,
	VARIABLE_KINDS
};

enum { MOST_DECIMAL_DIGITS = 19, HEX_IN_A_NUMBER = 16, MOST_HEX_DIGITS = 128 };

/* A list's body of this size gets a chunk of its own, so that it is read only if it is needed. */
enum { LONG_LIST = 2048 };

/* Zero is empty. The first five grow with each variable, and the caller empties them. */
struct variable_writer {
	struct buf forms;  /* each ended by LF */
	struct buf lists;  /* the kind, the number of forms, each value's form, and the numbers */
	struct buf values; /* each distinct value at least once, ended by LF */
	struct buf
		long_lists; /* their bodies. In `lists`, each one's number stands in its place. */
	VEC(uint32_t) long_ends;
	size_t saved; /* bytes, by predicted lists */
	bool never_predicts;
	struct form_list {
		struct interner distinct;
		VEC(uint64_t) indexes; /* of each value's form */
	} found, other;
	VEC(uint64_t) numbers;
	VEC(struct slice) texts;
};

/* As slice_eq(), for values after which 32 bytes may be read. Most are too short for a call. */
static inline bool values_equal(struct slice a, struct slice b)
{
	if (a.len != b.len || a.len > LANES)
		return slice_eq(a, b);
	return !(lanes_bits(lanes_at(a.ptr) != lanes_at(b.ptr)) & ((1U << a.len) - 1));
}

void variable_writer_release(struct variable_writer *w);
/* From 1 to MOST_PREDICTED values. 32 bytes after each may be read. */
void variable_put(struct variable_writer *w, const struct slice *values, uint32_t count);

/* Whether all the text is an IPv4 address without leading zeros. */
bool address_read(struct slice text, uint64_t *address);

/* A list of numbers in which those of up to 18 digits take half the room of a `struct number`. */
#pragma once

#include "base/decimal.h"

#define EXPONENT_OF_WIDE INT32_MIN

/* Zero is empty. */
struct small_numbers {
	struct small_number {
		int64_t digits;   /* or its index in `wide` */
		int32_t exponent; /* or EXPONENT_OF_WIDE */
		uint32_t tag;     /* for the list's owner */
	} * at;
	size_t len, cap;
	VEC(struct number) wide;
};

static inline void small_numbers_release(struct small_numbers *list)
{
	vec_release(&list->wide);
	vec_release(list);
}

static inline void small_numbers_add(struct small_numbers *list, struct number n, uint32_t tag)
{
	struct small_number small = { (int64_t)n.digits, n.exponent, tag };

	if (small.digits != n.digits) {
		small = (struct small_number){ (int64_t)list->wide.len, EXPONENT_OF_WIDE, tag };
		vec_push(&list->wide, n);
	}
	vec_push(list, small);
}

static inline struct number small_numbers_at(const struct small_numbers *list, size_t index)
{
	const struct small_number *n = &list->at[index];

	return n->exponent == EXPONENT_OF_WIDE ? list->wide.at[n->digits]
					       : (struct number){ n->digits, n->exponent };
}

/* Numbers in memory, each in a group, that are added in any order and read in rising order. */
#pragma once

#include "base/decimal.h"
#include "base/error.h"

enum { PILE_BYTES_PER_NUMBER = 48 }; /* at most, while it is read */

/* Zero is empty. */
struct number_pile {
	VEC(struct piled_number {
		int64_t digits;   /* or its index in `wide` */
		int32_t exponent; /* or PILED_WIDE */
		uint32_t group;
	}) numbers;
	VEC(struct number) wide;
	VEC(uint32_t) counts; /* of each group */
};

#define PILED_WIDE INT32_MIN

void number_pile_release(struct number_pile *pile);

/* Groups are numbered from 0, in the order of their first numbers. */
static inline void number_pile_add(struct number_pile *pile, uint32_t group, struct number n)
{
	struct piled_number piled = { (int64_t)n.digits, n.exponent, group };

	if (piled.digits != n.digits) {
		piled = (struct piled_number){ (int64_t)pile->wide.len, PILED_WIDE, group };
		vec_push(&pile->wide, n);
	}
	if (group == pile->counts.len)
		vec_push(&pile->counts, 0);
	pile->counts.at[group]++;
	vec_push(&pile->numbers, piled);
}

typedef int pile_visitor(void *context, uint32_t group, struct number n, uint64_t times,
			 struct error *err);

/* Visits group after group, and the numbers of each in rising order. Can be cancelled. */
int number_pile_each(const struct number_pile *pile, pile_visitor *visit, void *context,
		     struct error *err);

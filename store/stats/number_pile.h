/* Numbers in memory, each in a group, that are added in any order and read in rising order. */
#pragma once

#include "base/error.h"
#include "stats/small_numbers.h"

enum { PILE_BYTES_PER_NUMBER = 48 }; /* at most, while it is read */

/* Zero is empty. */
struct number_pile {
	struct small_numbers numbers; /* their tags are their groups */
	VEC(uint32_t) counts;         /* of each group */
};

void number_pile_release(struct number_pile *pile);

/* Groups are numbered from 0, in the order of their first numbers. */
static inline void number_pile_add(struct number_pile *pile, uint32_t group, struct number n)
{
	if (group == pile->counts.len)
		vec_push(&pile->counts, 0);
	pile->counts.at[group]++;
	small_numbers_add(&pile->numbers, n, group);
}

typedef int pile_visitor(void *context, uint32_t group, struct number n, uint64_t times,
			 struct error *err);

/* Visits group after group, and the numbers of each in rising order. Can be cancelled. */
int number_pile_each(const struct number_pile *pile, pile_visitor *visit, void *context,
		     struct error *err);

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

/* Each group's numbers as integers times one power of ten, in no order. Zero is empty. */
struct pile_integers {
	int64_t *values; /* group after group */
	struct group_unit {
		int32_t exponent;
		int32_t top;  /* no number reaches this power of ten */
		uint32_t end; /* of its values */
	} * groups;
};

void pile_integers_release(struct pile_integers *integers);
/* Fills `out`, or returns false if some group would need integers of more than 18 digits. */
bool number_pile_as_integers(const struct number_pile *pile, struct pile_integers *out);

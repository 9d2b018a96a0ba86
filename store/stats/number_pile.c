/*
 * Comparing decimals is slow, so a group's numbers are written in one unit, a power of ten, and
 * sorted as integers. Where that unit cannot hold all their digits, only those numbers that come
 * out equal are compared as decimals.
 */
#include "stats/number_pile.h"

#include "base/cancel.h"
#include "base/radix_sort.h"

enum { KEY_DIGITS = 18, CHECK_NUMBERS = 1 << 16 };

void number_pile_release(struct number_pile *pile)
{
	small_numbers_release(&pile->numbers);
	vec_release(&pile->counts);
}

static inline struct number number_at(const struct number_pile *pile, uint32_t index)
{
	return small_numbers_at(&pile->numbers, index);
}

/* An upper bound on how many decimal digits the integer has, which is not 0. */
static inline int32_t most_digits(__int128 digits)
{
	uint64_t magnitude = (uint64_t)(digits < 0 ? -digits : digits);

	if (digits != (int64_t)digits)
		return NUMBER_DIGITS;
	return ((64 - __builtin_clzll(magnitude)) * 1233 >> 12) + 1; /* 1233 / 4096 is log10(2) */
}

#define NO_UNIT ((struct group_unit){ INT32_MAX, INT32_MIN / 2 })

static inline void widen_unit(struct group_unit *unit, struct number n)
{
	unit->exponent = MIN(unit->exponent, n.exponent);
	if (n.digits)
		unit->top = MAX(unit->top, n.exponent + most_digits(n.digits));
}

/* The number as a multiple of 10^exponent. Finer digits are dropped. */
static inline int64_t in_unit(struct number n, int32_t exponent)
{
	for (; n.exponent < exponent && n.digits; n.exponent++)
		n.digits = n.digits == (int64_t)n.digits ? (int64_t)n.digits / 10 : n.digits / 10;

	int64_t value = (int64_t)n.digits;

	for (; n.exponent > exponent && value; n.exponent--)
		value *= 10;
	return value;
}

void pile_integers_release(struct pile_integers *integers)
{
	free(integers->values);
	free(integers->groups);
}

bool number_pile_as_integers(const struct number_pile *pile, struct pile_integers *out)
{
	struct group_unit *groups = out->groups = xcalloc(pile->counts.len + 1, sizeof(*groups));
	uint32_t start = 0;

	for (size_t group = 0; group < pile->counts.len; group++)
		groups[group] = NO_UNIT;
	for (uint32_t i = 0; i < pile->numbers.len; i++)
		widen_unit(&groups[pile->numbers.at[i].tag], number_at(pile, i));
	for (size_t group = 0; group < pile->counts.len; start += pile->counts.at[group++]) {
		if (groups[group].top - KEY_DIGITS > groups[group].exponent)
			return false;
		groups[group].end = start;
	}
	out->values = xrealloc(NULL, pile->numbers.len + 1, sizeof(*out->values));
	for (uint32_t i = 0; i < pile->numbers.len; i++) {
		struct group_unit *unit = &groups[pile->numbers.at[i].tag];

		out->values[unit->end++] = in_unit(number_at(pile, i), unit->exponent);
	}
	return true;
}

/* Sets the keys and their unit's exponent. Returns whether they have all digits. */
static bool set_keys(const struct number_pile *pile, struct keyed_index *at, size_t count,
		     int32_t *exponent)
{
	struct group_unit unit = NO_UNIT;

	for (size_t i = 0; i < count; i++)
		widen_unit(&unit, number_at(pile, at[i].index));
	*exponent = MAX(unit.exponent, unit.top - KEY_DIGITS);
	for (size_t i = 0; i < count; i++)
		at[i].key = in_unit(number_at(pile, at[i].index), *exponent);
	return *exponent == unit.exponent;
}

static int compare_numbers(const void *a, const void *b, void *pile)
{
	return number_compare(number_at(pile, ((const struct keyed_index *)a)->index),
			      number_at(pile, ((const struct keyed_index *)b)->index));
}

struct pile_walk {
	const struct number_pile *pile;
	pile_visitor *visit;
	void *context;
	struct keyed_index *spare;
	size_t visits;
};

static int visit_number(struct pile_walk *w, uint32_t group, struct number n, uint64_t times,
			struct error *err)
{
	if (++w->visits % CHECK_NUMBERS == 0)
		TRY(cancel_check(err));
	return w->visit(w->context, group, n, times, err);
}

static int visit_group(struct pile_walk *w, uint32_t group, struct keyed_index *at,
		       struct error *err)
{
	size_t count = w->pile->counts.at[group];
	int32_t exponent;
	bool is_exact = set_keys(w->pile, at, count, &exponent);

	at = radix_sort(at, w->spare, count);
	for (size_t start = 0, end; start < count; start = end) {
		for (end = start + 1; end < count && at[end].key == at[start].key;)
			end++;
		if (is_exact) {
			TRY(visit_number(w, group, (struct number){ at[start].key, exponent },
					 end - start, err));
			continue;
		}
		qsort_r(at + start, end - start, sizeof(*at), compare_numbers, (void *)w->pile);
		for (size_t i = start; i < end; i++)
			TRY(visit_number(w, group, number_at(w->pile, at[i].index), 1, err));
	}
	return 0;
}

int number_pile_each(const struct number_pile *pile, pile_visitor *visit, void *context,
		     struct error *err)
{
	AUTO_FREE struct keyed_index *keyed = xrealloc(NULL, pile->numbers.len + 1, sizeof(*keyed));
	AUTO_FREE uint32_t *ends = xcalloc(pile->counts.len + 1, sizeof(*ends));
	uint32_t largest = 1;

	for (size_t group = 0; group < pile->counts.len; group++) {
		ends[group + 1] = ends[group] + pile->counts.at[group];
		largest = MAX(largest, pile->counts.at[group]);
	}
	for (uint32_t i = 0; i < pile->numbers.len; i++)
		keyed[ends[pile->numbers.at[i].tag]++].index = i;

	AUTO_FREE struct keyed_index *spare = xrealloc(NULL, largest, sizeof(*spare));
	struct pile_walk w = { pile, visit, context, spare };

	for (uint32_t group = 0; group < pile->counts.len; group++)
		TRY(visit_group(&w, group, keyed + ends[group] - pile->counts.at[group], err));
	return 0;
}

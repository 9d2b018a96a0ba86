#include "stats/grouped_stats.h"

#include "base/intern.h"
#include "base/sorter.h"
#include "stats/number_pile.h"
#include "stats/sort_key.h"

enum { BYTES_PER_NAME = 32 };

struct grouped_stats {
	enum group_order order;
	size_t memory;
	struct interner names; /* of the pile's groups */
	struct number_pile pile;
	/*
	 * Earlier piles. A key is a group's name and a number, and its value is that number and how
	 * often it came. Before those, each pile has the name alone, with the group's count.
	 */
	struct sorter *spilled;
	struct sorter *rows; /* the result, once it is read */
	struct rising_numbers group;
	struct buf key, value;
};

struct grouped_stats *grouped_stats_new(enum group_order order, size_t memory)
{
	struct grouped_stats *s = NEW(struct grouped_stats);

	s->order = order;
	s->memory = memory;
	return s;
}

void grouped_stats_free(struct grouped_stats *s)
{
	intern_release(&s->names);
	number_pile_release(&s->pile);
	sorter_free_p(&s->spilled);
	sorter_free_p(&s->rows);
	buf_release(&s->key);
	buf_release(&s->value);
	free(s);
}

static void start_pair(struct grouped_stats *s, uint32_t group, uint64_t count)
{
	s->key.len = s->value.len = 0;
	put_text(&s->key, intern_text(&s->names, group));
	put_uint(&s->value, count);
}

static int spill_number(void *context, uint32_t group, struct number n, uint64_t times,
			struct error *err)
{
	struct grouped_stats *s = context;

	start_pair(s, group, times);
	put_number_key(&s->key, n);
	put_number(&s->value, n);
	return sorter_add(s->spilled, buf_slice(&s->key), buf_slice(&s->value), err);
}

static int spill(struct grouped_stats *s, struct error *err)
{
	if (!s->spilled)
		s->spilled = sorter_new(s->memory / 4);
	for (uint32_t group = 0; group < s->pile.counts.len; group++) {
		start_pair(s, group, s->pile.counts.at[group]);
		TRY(sorter_add(s->spilled, buf_slice(&s->key), buf_slice(&s->value), err));
	}
	TRY(number_pile_each(&s->pile, spill_number, s, err));
	number_pile_release(&s->pile);
	intern_release(&s->names);
	return 0;
}

int grouped_stats_add(struct grouped_stats *s, struct slice name, const struct number *numbers,
		      size_t count, struct error *err)
{
	if (!count)
		return 0;

	uint32_t group = intern(&s->names, name);

	for (size_t i = 0; i < count; i++)
		number_pile_add(&s->pile, group, numbers[i]);

	size_t used = (s->pile.numbers.len + s->pile.numbers.wide.len) * PILE_BYTES_PER_NUMBER +
		      s->pile.counts.len * BYTES_PER_NAME + s->names.text.len;

	return used > s->memory ? spill(s, err) : 0;
}

static int add_row(struct grouped_stats *s, struct slice name, const struct distribution *d,
		   struct error *err)
{
	s->key.len = s->value.len = 0;
	if (s->order == GROUPS_BY_COUNT)
		put_fixed(&s->key, ~d->count, 6);
	put_name_key(&s->key, name);
	put_text(&s->value, name);
	put_distribution(&s->value, d);
	return sorter_add(s->rows, buf_slice(&s->key), buf_slice(&s->value), err);
}

/* Adds to the current group, and makes its row once it is complete. */
static int add_rising(struct grouped_stats *s, struct slice name, struct number n, uint64_t times,
		      struct error *err)
{
	rising_add(&s->group, n, times);
	if (s->group.seen < s->group.result.count)
		return 0;
	TRY(add_row(s, name, rising_finish(&s->group), err));
	s->group = (struct rising_numbers){ 0 };
	return 0;
}

static int add_from_pile(void *context, uint32_t group, struct number n, uint64_t times,
			 struct error *err)
{
	struct grouped_stats *s = context;

	s->group.result.count = s->pile.counts.at[group];
	return add_rising(s, intern_text(&s->names, group), n, times, err);
}

static int sum_up_pile(struct grouped_stats *s, struct error *err)
{
	AUTO(pile_integers_release) struct pile_integers integers = { 0 };

	if (!number_pile_as_integers(&s->pile, &integers))
		return number_pile_each(&s->pile, add_from_pile, s, err);
	for (uint32_t group = 0; group < s->pile.counts.len; group++) {
		uint32_t count = s->pile.counts.at[group];
		struct distribution d;

		distribution_of_integers(integers.values + integers.groups[group].end - count,
					 count, integers.groups[group].exponent, &d);
		TRY(add_row(s, intern_text(&s->names, group), &d, err));
	}
	return 0;
}

static int merge_spilled(struct grouped_stats *s, struct error *err)
{
	struct wire key = { 0 };
	struct wire value = { 0 };
	int found;

	TRY(spill(s, err));
	while ((found = sorter_next(s->spilled, &key.in, &value.in, err)) > 0) {
		struct slice name = get_text(&key);
		uint64_t count = get_uint(&value);

		if (key.in.len)
			TRY(add_rising(s, name, get_number(&value), count, err));
		else
			s->group.result.count += count;
	}
	return found;
}

int grouped_stats_next(struct grouped_stats *s, struct slice *name, struct distribution *out,
		       struct error *err)
{
	struct slice key;
	struct wire row = { 0 };

	if (!s->rows) {
		s->rows = sorter_new(s->memory / 4);
		TRY(s->spilled ? merge_spilled(s, err) : sum_up_pile(s, err));
		number_pile_release(&s->pile);
	}

	int found = sorter_next(s->rows, &key, &row.in, err);

	if (found > 0) {
		*name = get_text(&row);
		get_distribution(&row, out);
	}
	return found;
}

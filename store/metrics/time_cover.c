#include "metrics/time_cover.h"

#include <math.h>

#include "base/line.h"

enum { MOST_STRETCHES = 1 << 17 };

void time_cover_release(struct time_cover *c)
{
	for (size_t i = 0; i < STAMP_READINGS; i++)
		vec_release(&c->stretches[i]);
}

void time_cover_clear(struct time_cover *c)
{
	for (size_t i = 0; i < STAMP_READINGS; i++)
		c->stretches[i].len = 0;
	c->too_many = false;
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct covered_seconds *)a)->from,
		       ((const struct covered_seconds *)b)->from);
}

/* Makes one of two stretches, if the second starts within the first. */
static bool extend(struct covered_seconds *first, struct covered_seconds second)
{
	if (second.from < first->from || second.from > first->to)
		return false;
	first->to = fmax(first->to, second.to);
	return true;
}

/* Puts them in order and apart, and gives their length. */
static double join(struct time_cover *c, size_t reading)
{
	__auto_type list = &c->stretches[reading];
	double seconds = 0;
	size_t kept = 0;

	vec_sort(list, by_start);
	vec_each(stretch, list)
		if (!kept || !extend(&list->at[kept - 1], *stretch))
			list->at[kept++] = *stretch;
	list->len = kept;
	vec_each(stretch, list)
		seconds += stretch->to - stretch->from;
	return seconds;
}

static void add(struct time_cover *c, size_t reading, struct covered_seconds stretch)
{
	__auto_type list = &c->stretches[reading];

	if (c->too_many || (list->len && extend(vec_last(list), stretch)))
		return;
	vec_push(list, stretch);
	if (list->len == MOST_STRETCHES) {
		join(c, reading);
		c->too_many = list->len > MOST_STRETCHES / 2;
	}
}

void time_cover_add_run(struct time_cover *c, int64_t stamp, double seconds)
{
	double at = (double)stamp / MICROS;

	add(c, STAMP_AT_START, (struct covered_seconds){ at, at + seconds });
	add(c, STAMP_AT_END, (struct covered_seconds){ at - seconds, at });
}

void time_cover_add_gap(struct time_cover *c, int64_t from, int64_t to)
{
	for (size_t i = 0; i < STAMP_READINGS; i++)
		add(c, i, (struct covered_seconds){ (double)from / MICROS, (double)to / MICROS });
}

void time_cover_merge(struct time_cover *c, const struct time_cover *more)
{
	c->too_many |= more->too_many;
	for (size_t i = 0; i < STAMP_READINGS; i++)
		vec_each(stretch, &more->stretches[i])
			add(c, i, *stretch);
}

double time_cover_seconds(struct time_cover *c)
{
	if (c->too_many || !c->stretches[STAMP_AT_START].len)
		return 0;
	return fmin(join(c, STAMP_AT_START), join(c, STAMP_AT_END));
}

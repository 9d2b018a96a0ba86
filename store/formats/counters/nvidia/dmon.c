#include "formats/counters/nvidia/dmon.h"

void dmon_release(struct dmon *d)
{
	buf_release(&d->header);
	buf_release(&d->unit_line);
	vec_release(&d->columns);
	vec_release(&d->words);
}

void dmon_split(struct dmon *d, struct slice line)
{
	d->words.len = 0;
	slice_skip(&line, S("#"));
	for (struct slice word; d->words.len <= TABLE_COLUMNS && word_next(&line, &word);) {
		slice_chop(&word, S(","));
		vec_push(&d->words, word);
	}
}

void dmon_take_names(struct dmon *d, struct slice line, uint64_t number)
{
	buf_set(&d->header, line);
	dmon_split(d, buf_slice(&d->header));
	d->columns.len = 0;
	vec_each(word, &d->words)
		vec_push(&d->columns, (struct metric){ *word });
	d->header_line = number;
}

/* How far the middle of a unit is from that of a name, in half characters. */
static long distance(const struct dmon *d, struct slice unit, size_t column)
{
	struct slice name = d->columns.at[column].name;

	return labs(2 * ((unit.ptr - d->unit_line.at) - (name.ptr - d->header.at)) +
		    (long)unit.len - (long)name.len);
}

void dmon_take_units(struct dmon *d, struct slice line)
{
	size_t column = 0;

	buf_set(&d->unit_line, line);
	dmon_split(d, buf_slice(&d->unit_line));
	for (size_t i = 0; i < d->words.len && column < d->columns.len; i++) {
		struct slice unit = d->words.at[i];

		while (d->words.len != d->columns.len && column + 1 < d->columns.len &&
		       distance(d, unit, column + 1) < distance(d, unit, column))
			column++;
		d->columns.at[column++].unit = unit;
	}
}

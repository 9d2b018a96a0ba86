/*
 * perf stat -x writes no header and quotes nothing, and a decimal comma may be its separator too:
 *
 *     [interval] [place [CPUs]] value unit event [cgroup] [variance%] nanoseconds percent ...
 *
 * The last two are found first, as they show the separator and the decimal mark.
 */
#include "base/simd.h"
#include "base/vectorised.h"
#include "formats/counters/perf/row.h"

enum { SEPARATOR_BYTES = 8, UNIT_BYTES = 24, PERCENT_BYTES = 6, SEARCHED_BYTES = 2048 };

static void skip_padding(struct slice *in, struct slice separator)
{
	while (!slice_starts(*in, separator) && slice_skip(in, S(" ")))
		;
}

static bool take_separator(struct slice *in, struct slice separator)
{
	skip_padding(in, separator);
	if (!slice_skip(in, separator))
		return false;
	skip_padding(in, separator);
	return true;
}

static bool take_value(struct slice *in, struct perf_row *row)
{
	if (perf_take_reason(in, &row->value) || perf_take_decimal(in, row->decimal, &row->value))
		return true;
	if (*row->separator.ptr != ',' &&
	    perf_take_decimal(in, other_decimal_mark(row->decimal), &row->value))
		return true;

	struct slice start = *in;

	slice_skip(in, S("-"));

	bool found = slice_take_digits(in).len;

	row->value = slice_head(start, start.len - in->len);
	return found;
}

static void chop_variance(struct slice *in, struct perf_row *row)
{
	struct slice rest = *in;

	if (!slice_chop(&rest, S("%")))
		return;
	for (int part = 0; part < 2; part++) {
		while (rest.len && is_digit(rest.ptr[rest.len - 1]))
			rest.len--;
		if (!part && !slice_chop(&rest, (struct slice){ &row->decimal, 1 }))
			break;
	}

	struct slice percent = slice_between(slice_end(rest), slice_end(*in) - 1);

	while (!slice_ends(rest, row->separator) && slice_chop(&rest, S(" ")))
		;
	if (slice_chop(&rest, row->separator)) {
		*in = slice_trim(rest);
		row->error = percent;
	}
}

/* A separator between an event's slashes, or one that names are made of, is part of the name. */
static void split_event(struct slice in, struct perf_row *row)
{
	bool in_names = row->separator.len == 1 && slice_has(S(":-_.=/"), *row->separator.ptr);
	bool in_terms = false;

	row->event = in;
	for (size_t at = 0; at < in.len; at++) {
		struct slice rest = slice_from(in, at);

		if (!in_terms && slice_skip(&rest, row->separator) &&
		    (!in_names || slice_starts(rest, S("/")))) {
			row->event = slice_trim(slice_head(in, at));
			row->cgroup = slice_trim(rest);
			return;
		}
		in_terms ^= in.ptr[at] == '/';
	}
}

static bool read_from_value(struct slice in, struct perf_row *row)
{
	if (!take_value(&in, row) || !take_separator(&in, row->separator))
		return false;

	const char *end = slice_find(in, row->separator);

	if (!end)
		return false;
	row->unit = slice_trim(slice_between(in.ptr, end));
	if (row->unit.len > UNIT_BYTES || (row->unit.len && is_digit(*row->unit.ptr)))
		return false;
	in = slice_trim(slice_between(end + row->separator.len, slice_end(in)));
	chop_variance(&in, row);
	row->cgroup = S("");
	split_event(in, row);
	return perf_is_event(row->event) && !slice_find(row->cgroup, row->separator);
}

static bool read_from_place(struct slice in, struct perf_row *row)
{
	struct slice rest = in;
	bool counted;

	if (perf_take_place(&rest, row, &counted) && take_separator(&rest, row->separator)) {
		struct slice after = rest;

		if (counted && slice_take_digits(&after).len &&
		    take_separator(&after, row->separator) && read_from_value(after, row))
			return true;
		return read_from_value(rest, row);
	}
	row->place = S("");
	return read_from_value(in, row) ||
	       (perf_take_thread(&in, row->separator, row) && take_separator(&in, row->separator) &&
		read_from_value(in, row));
}

static bool read_fields(struct slice in, struct perf_row *row)
{
	struct slice rest = in;

	row->summary = slice_skip(&rest, S("summary"));
	if ((row->summary || perf_take_interval(&rest, &row->interval)) &&
	    take_separator(&rest, row->separator) && read_from_place(slice_trim(rest), row))
		return true;
	row->summary = false;
	row->interval = S("");
	return read_from_place(in, row);
}

/* Whether `after`, which follows a whole number, is a separator and a percentage. */
static bool read_running(struct slice after, struct perf_row *row)
{
	size_t width = 0;

	while (width < after.len && width <= SEPARATOR_BYTES && !is_digit(after.ptr[width]))
		width++;

	struct slice gap = slice_head(after, width);

	after = slice_from(after, width);
	if (!width || width > SEPARATOR_BYTES ||
	    (perf_take_decimal(&after, '.', &row->running) != 2 &&
	     (row->running.len || perf_take_decimal(&after, ',', &row->running) != 2)))
		return false;
	row->separator = slice_trim(gap).len ? slice_trim(gap) : gap;
	row->decimal = perf_plain_mark(row->running);
	return row->running.len <= PERCENT_BYTES &&
	       (!after.len || take_separator(&after, row->separator));
}

/* Words between spaces are a row only with the empty or known unit that perf gives it. */
static bool is_plausible(const struct perf_row *row)
{
	return !row->unit.len || number_is_unit(row->unit) || slice_eq(row->unit, S("msec")) ||
	       slice_has(row->event, '/') || slice_has(row->event, '_');
}

static inline lane_flags digits_at(const char *at)
{
	return lanes_between(lanes_at(at), '0', '9');
}

VECTORISED const char *perf_find_decimals(struct slice line, bool exactly)
{
	for (size_t i = 0; i + 3 < line.len; i += LANES) {
		char tail[LANES + 4];
		const char *at = lanes_source(line, i, tail, sizeof(tail));
		lane_flags marks =
			digits_at(at) & ((lanes_at(at + 1) == '.') | (lanes_at(at + 1) == ','));

		if (!lanes_bits(marks))
			continue;
		marks &= digits_at(at + 2) & digits_at(at + 3);

		unsigned found =
			lanes_bits(exactly ? marks & ~lanes_of_words(lanes_at(at + 4)) : marks);

		if (found)
			return line.ptr + i + __builtin_ctz(found);
	}
	return NULL;
}

/* Whether the line is a row whose percentage has its last whole digit at that place. */
static bool read_row_at(struct slice line, size_t at, struct perf_row *row)
{
	while (at && is_digit(line.ptr[at - 1]))
		at--;
	for (size_t percent = at;
	     at && percent - at <= SEPARATOR_BYTES && !is_digit(line.ptr[at - 1]);)
		at--;
	if (!at || !is_digit(line.ptr[at - 1]))
		return false;
	*row = (struct perf_row){ 0 };
	if (!read_running(slice_from(line, at), row))
		return false;

	struct slice before = slice_head(line, at);

	while (before.len && is_digit(before.ptr[before.len - 1]))
		before.len--;
	while (!slice_ends(before, row->separator) && slice_chop(&before, S(" ")))
		;
	return slice_chop(&before, row->separator) && read_fields(before, row) && is_plausible(row);
}

bool perf_csv_row(struct slice line, struct perf_row *row)
{
	line = slice_head(slice_trim(line), SEARCHED_BYTES);
	for (const char *at = line.ptr;
	     (at = perf_find_decimals(slice_between(at, slice_end(line)), true)); at++)
		if (read_row_at(line, (size_t)(at - line.ptr), row))
			return true;
	return false;
}

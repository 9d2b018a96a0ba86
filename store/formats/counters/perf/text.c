/*
 * The text of perf stat:
 *
 *     [interval] [place [CPUs]] value [unit] event [cgroup] [# remark] [( +- 1.2% )] [(50.00%)]
 */
#include "formats/counters/perf/row.h"

enum {
	VALUE_COLUMNS = 18,
	INTERVAL_COLUMNS = 16,
	GROUP_DIGITS = 3,
	MOST_WORDS = 3, /* unit, event and cgroup */
};

/* Whether a space and a further group of a number's digits come next. */
static bool group_follows(struct slice in)
{
	return slice_skip(&in, S(" ")) && slice_take_digits(&in).len == GROUP_DIGITS &&
	       (!in.len || slice_has(S(" .,"), *in.ptr));
}

static bool take_value(struct slice *in, struct perf_row *row)
{
	slice_take_space(in);
	row->annotated = perf_take_reason(in, &row->value);
	if (row->annotated)
		return true;

	struct slice start = *in;
	struct slice word = slice_take_word(in);

	slice_skip(&word, S("-"));
	if (!word.len || !is_digit(*word.ptr) || !is_digit(word.ptr[word.len - 1]))
		return false;
	while (group_follows(*in))
		slice_take_word(in);
	row->value = slice_head(start, start.len - in->len);
	return true;
}

/* Finds `(50.00%)`, or the older `[50.00%]`, and the decimal mark of the figures after the `#`. */
static void read_remarks(struct slice in, struct perf_row *row)
{
	for (struct slice before = S(""); in.len;) {
		struct slice text;

		if (!perf_take_decimal(&in, '.', &text) && !perf_take_decimal(&in, ',', &text)) {
			if (*in.ptr != ' ')
				before = slice_head(in, 1);
			in = slice_from(in, 1);
			continue;
		}

		bool bracketed = slice_eq(before, S("(")) || slice_eq(before, S("["));

		if (bracketed && (slice_starts(in, S("%)")) || slice_starts(in, S("%]"))))
			row->running = text;
		if (slice_eq(before, S("-")) && slice_starts(in, S("% )")))
			row->error = text;
		if (!row->decimal && (slice_starts(in, S("%")) || slice_eq(before, S("#"))))
			row->decimal = perf_plain_mark(text);
		before = text;
	}
}

static bool starts_remarks(struct slice word)
{
	return !word.len || *word.ptr == '#' || *word.ptr == '(' ||
	       (*word.ptr == '[' && (word.len == 1 || is_digit(word.ptr[1])));
}

/* Of two words, the first is a unit or the second a cgroup. A unit stands close to its value. */
static bool starts_with_unit(const struct slice *words, struct slice value)
{
	struct slice word = words[0];

	if (*words[1].ptr == '/' || slice_eq(word, S("cycles")))
		return false;
	if (number_is_unit(word) || slice_eq(word, S("msec")))
		return true;
	return word.ptr == slice_end(value) + 1 && !slice_has(word, '-') && !slice_has(word, ':') &&
	       !slice_ends(word, S("/"));
}

static bool read_from_value(struct slice in, struct perf_row *row)
{
	struct slice words[MOST_WORDS + 1] = { 0 };
	size_t count = 0;

	if (!take_value(&in, row))
		return false;
	row->unit = S("");
	for (struct slice rest = in; count <= MOST_WORDS; in = rest) {
		struct slice word = slice_take_word(&rest);

		if (slice_eq(word, S("(msec)")))
			row->unit = S("msec");
		else if (starts_remarks(word))
			break;
		else if (count && *word.ptr == '[') /* the PMU, with --no-merge */
			words[count - 1] = slice_between(words[count - 1].ptr, slice_end(word));
		else
			words[count++] = word;
	}

	size_t event = count == MOST_WORDS || (count == 2 && starts_with_unit(words, row->value));

	if (count > MOST_WORDS || !perf_is_event(words[event]) ||
	    (event && is_digit(*words[0].ptr)))
		return false;
	if (event)
		row->unit = words[0];
	row->event = words[event];
	row->cgroup = words[event + 1];
	read_remarks(in, row);
	row->annotated |= row->decimal != 0;
	return true;
}

/* `TopdownL1` or `TopdownL1 (cpu_core)`, which stands in place of a count and its event. */
static bool take_group_name(struct slice *in)
{
	struct slice rest = *in;
	struct slice name = slice_take_word(&rest);

	if (!slice_starts(name, S("Topdown")) && !slice_starts(name, S("Pipeline")))
		return false;
	rest = slice_trim(rest);
	if (slice_starts(rest, S("(")))
		slice_take_word(&rest);
	*in = rest;
	return true;
}

static bool read_from_place(struct slice in, struct perf_row *row)
{
	bool counted;

	slice_take_space(&in);

	struct slice rest = in;

	if (perf_take_place(&rest, row, &counted) && slice_take_space(&rest).len) {
		struct slice after = rest;

		if (counted && slice_take_digits(&after).len && slice_take_space(&after).len) {
			if (read_from_value(after, row))
				return true;
			if (take_group_name(&after)) /* so the number was that of CPUs */
				return false;
		}
		return read_from_value(rest, row);
	}
	row->place = S("");
	return read_from_value(in, row) ||
	       (perf_take_thread(&in, S(" "), row) && read_from_value(in, row));
}

static bool take_interval(struct slice *in, struct perf_row *row)
{
	struct slice rest = slice_trim(*in);

	if (!perf_take_interval(&rest, &row->interval) || !slice_take_space(&rest).len)
		return false;
	*in = rest;
	return true;
}

static size_t column_after(struct slice line, struct slice part)
{
	size_t columns = 0;

	for (const char *at = line.ptr; at < slice_end(part); at++)
		columns += (*at & 0xc0) != 0x80;
	return columns;
}

bool perf_text_row(struct slice line, struct perf_row *row)
{
	struct slice rest = line;

	*row = (struct perf_row){ 0 };

	bool has_interval = take_interval(&rest, row);

	if (has_interval && take_group_name(&rest))
		return false;
	if (has_interval && read_from_place(rest, row)) {
		row->aligned = column_after(line, row->interval) == INTERVAL_COLUMNS;
		return true;
	}
	*row = (struct perf_row){ 0 };
	if (!read_from_place(line, row))
		return false;

	size_t column = column_after(line, row->value);

	row->aligned = row->place.len ? column > VALUE_COLUMNS : column == VALUE_COLUMNS;
	return true;
}

bool perf_text_seconds(struct slice line, struct perf_row *row)
{
	*row = (struct perf_row){ .value = slice_take_word(&line), .unit = S("seconds") };
	if (!row->value.len || !is_digit(*row->value.ptr))
		return false;
	row->decimal = perf_plain_mark(row->value);

	struct slice word = slice_take_word(&line);

	row->error_is_absolute = slice_eq(word, S("+-"));
	if (row->error_is_absolute) {
		row->error = slice_take_word(&line);
		word = slice_take_word(&line);
	}
	if (!slice_eq(word, row->unit))
		return false;
	if (!row->error_is_absolute)
		read_remarks(line, row);
	line = slice_trim(line);
	row->event = slice_starts(line, S("time elapsed")) ? S("elapsed") : line;
	return slice_starts(line, S("time elapsed")) || slice_eq(line, S("user")) ||
	       slice_eq(line, S("sys"));
}

bool perf_text_remark(struct slice line, struct perf_row *row)
{
	bool counted;

	*row = (struct perf_row){ 0 };
	take_interval(&line, row);
	slice_take_space(&line);
	if (perf_take_place(&line, row, &counted) && slice_take_space(&line).len && counted)
		slice_take_digits(&line);
	row->starts_group = take_group_name(&line);
	slice_take_space(&line);
	if (!slice_starts(line, S("#")))
		return false;
	read_remarks(line, row);
	return true;
}

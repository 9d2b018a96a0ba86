#include "formats/counters/perf/row.h"

enum { INTERVAL_DECIMALS = 9, COMMAND_BYTES = 64, EVENT_BYTES = 1024 };

size_t perf_take_decimal(struct slice *in, char mark, struct slice *text)
{
	struct slice rest = *in;

	if (!slice_take_digits(&rest).len || !slice_skip(&rest, (struct slice){ &mark, 1 }))
		return 0;

	size_t decimals = slice_take_digits(&rest).len;

	if (decimals) {
		*text = slice_head(*in, in->len - rest.len);
		*in = rest;
	}
	return decimals;
}

bool perf_take_interval(struct slice *in, struct slice *interval)
{
	struct slice rest = *in;
	struct slice text;

	if (!perf_take_decimal(&rest, '.', &text) &&
	    perf_take_decimal(&rest, ',', &text) != INTERVAL_DECIMALS)
		return false;
	*interval = text;
	*in = rest;
	return true;
}

bool perf_take_reason(struct slice *in, struct slice *reason)
{
	struct slice start = *in;

	if (!slice_skip(in, S("<not counted>")) && !slice_skip(in, S("<not supported>")))
		return false;
	*reason = slice_head(start, start.len - in->len);
	return true;
}

/* In a shape, # stands for a number. */
static bool take_shape(struct slice *in, const char *shape)
{
	struct slice rest = *in;

	for (; *shape; shape++)
		if (*shape == '#' ? !slice_take_digits(&rest).len
				  : !slice_skip(&rest, (struct slice){ shape, 1 }))
			return false;
	*in = rest;
	return true;
}

bool perf_take_place(struct slice *in, struct perf_row *row, bool *counted)
{
	static const struct {
		const char *shape, *label;
	} places[] = {
		{ "CPU#", "cpu" },           { "S#-D#-C#", "core" },      { "S#-C#", "core" },
		{ "S#-D#-CLS#", "cluster" }, { "S#-D#-L#-ID#", "cache" }, { "S#-D#", "die" },
		{ "S#", "socket" },          { "N#", "numa_node" },
	};
	struct slice start = *in;

	for (size_t i = 0; i < sizeof(places) / sizeof(*places); i++) {
		if (!take_shape(in, places[i].shape))
			continue;
		row->place = slice_head(start, start.len - in->len);
		row->place_label = places[i].label;
		*counted = !slice_skip(&row->place, S("CPU"));
		return true;
	}
	return false;
}

bool perf_take_thread(struct slice *in, struct slice after, struct perf_row *row)
{
	for (size_t at = 1; at < MIN(in->len, COMMAND_BYTES); at++) {
		struct slice rest = slice_from(*in, at);

		if (!take_shape(&rest, "-#") || !slice_starts(rest, after))
			continue;
		row->place = slice_head(*in, in->len - rest.len);
		row->place_label = "thread";
		*in = rest;
		return true;
	}
	return false;
}

bool perf_is_event(struct slice name)
{
	bool lettered = false;

	if (!name.len || name.len > EVENT_BYTES || !is_word(*name.ptr))
		return false;
	for (size_t i = 0; i < name.len; i++)
		lettered |= is_letter(name.ptr[i]);
	return lettered;
}

char perf_plain_mark(struct slice number)
{
	return slice_has(number, ',') ? ',' : '.';
}

/* The forms are `# 50.0 %  NAME`, `,50.0,%  NAME` and `: "50.0", "metric-unit" : "%  NAME"`. */
bool perf_find_figure(struct slice line, struct slice name, struct slice *number)
{
	const char *at = slice_find(line, name);

	if (!at || (at + name.len < slice_end(line) && is_word(at[name.len])))
		return false;

	struct slice before = slice_between(line.ptr, at);

	while (before.len && !is_digit(slice_end(before)[-1]))
		if (!slice_chop(&before, S("metric-unit")) && is_word(before.ptr[--before.len]))
			return false;

	const char *end = slice_end(before);

	for (int part = 0; part < 2; part++) {
		while (before.len && is_digit(slice_end(before)[-1]))
			before.len--;
		/* With -x, a comma before the digits may be the separator. */
		if (!part && !slice_chop(&before, S(".")) &&
		    (*end == ',' || !slice_chop(&before, S(","))))
			return false;
	}
	*number = slice_between(slice_end(before), end);
	return is_digit(*number->ptr);
}

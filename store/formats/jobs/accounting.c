#include "formats/jobs/accounting.h"

#include "parse/time/duration.h"
#include "parse/time/epoch.h"

enum { PROBED_LINES = 20, SURE = 98, SHELL_SIGNALS = 128, LAST_SIGNAL = 64 };

struct slice accounting_lines(const struct window *window, size_t first, size_t last)
{
	struct slice end = window->lines[last];

	return line_content(slice_between(window->lines[first].ptr, slice_end(end)));
}

int accounting_probe(struct slice head, bool (*fits)(struct slice line))
{
	int seen = 0;
	int fitting = 0;

	for (struct slice line; seen < PROBED_LINES && slice_next(&head, '\n', &line);) {
		line = line_content(line);
		if (!slice_trim(line).len || slice_starts(line, S("#")))
			continue;
		fitting += fits(line);
		if (++seen == 1 && fitting)
			return SURE;
	}
	return fitting && 2 * fitting >= seen ? SURE : 0;
}

int64_t accounting_integer(struct slice text)
{
	bool negative = slice_skip(&text, S("-"));
	uint64_t value;

	if (!slice_to_u64(text, &value) || value > INT64_MAX / MICROS / 4)
		return JOB_UNKNOWN;
	return negative ? -(int64_t)value : (int64_t)value;
}

int64_t accounting_micros(struct slice text)
{
	int64_t whole = accounting_integer(slice_take_digits(&text));
	int64_t micros = (int64_t)take_millionths(&text);

	return whole < 0 || text.len ? JOB_UNKNOWN : whole * MICROS + micros;
}

int64_t accounting_epoch(struct slice text)
{
	uint64_t value;

	if (!slice_to_u64(text, &value) || !value)
		return JOB_UNKNOWN;

	uint64_t units = epoch_units_per_second(value);

	return units && units <= MICROS ? (int64_t)(value * (MICROS / units)) : JOB_UNKNOWN;
}

int64_t accounting_duration(struct slice text)
{
	struct duration length;

	if (!duration_take(&text, &length))
		return JOB_UNKNOWN;
	take_millionths(&text);
	return text.len || length.seconds > INT64_MAX / MICROS ? JOB_UNKNOWN
							       : (int64_t)length.seconds;
}

void accounting_set_exit(struct job_facts *facts, int64_t code)
{
	bool signalled = code > SHELL_SIGNALS && code <= SHELL_SIGNALS + LAST_SIGNAL;

	facts->numbers[JOB_EXIT_CODE] = code;
	facts->numbers[JOB_SIGNAL] = signalled ? code - SHELL_SIGNALS : 0;
}

bool accounting_set_outcome(struct job_facts *facts, const struct outcome *table, int64_t code)
{
	for (; table->reason; table++) {
		if (table->code == code) {
			facts->state = table->state;
			facts->texts[JOB_REASON] = slice_of(table->reason);
			return true;
		}
	}
	return false;
}

void *accounting_open(UNUSED struct slice head, const struct file_info *file)
{
	const struct file_info **state = NEW(const struct file_info *);

	*state = file;
	return (void *)state;
}

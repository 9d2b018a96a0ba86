#include "formats/jobs/accounting.h"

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
	struct slice whole;

	slice_cut(&text, '.', &whole);

	int64_t micros = accounting_integer(whole);

	if (micros < 0 || slice_starts(whole, S("-")))
		return JOB_UNKNOWN;
	micros *= MICROS;
	for (int64_t unit = MICROS / 10; text.len; unit /= 10, text = slice_from(text, 1)) {
		if (!is_digit(*text.ptr))
			return JOB_UNKNOWN;
		micros += (*text.ptr - '0') * unit;
	}
	return micros;
}

int64_t accounting_epoch(struct slice text)
{
	uint64_t value;

	if (!slice_to_u64(text, &value) || !value)
		return JOB_UNKNOWN;
	for (uint64_t per_second = 1; per_second <= MICROS; per_second *= 1000)
		if (value / per_second <= UINT32_MAX)
			return (int64_t)(value * (MICROS / per_second));
	return JOB_UNKNOWN;
}

int64_t accounting_duration(struct slice text)
{
	int64_t seconds = 0;
	int parts = 0;

	for (struct slice part; slice_next(&text, ':', &part);) {
		int64_t micros = accounting_micros(part);

		if (micros < 0 || ++parts > 3)
			return JOB_UNKNOWN;
		seconds = seconds * 60 + micros / MICROS;
	}
	return parts && seconds <= INT64_MAX / MICROS ? seconds : JOB_UNKNOWN;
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

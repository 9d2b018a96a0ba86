#include "parse/time/name_date.h"

#include "parse/time/iso.h"

enum { DATE_DIGITS = 8, EPOCH_DIGITS = 10, TIME_DIGITS = 14 };

static bool is_plausible(const struct civil *day)
{
	return day->year >= 1990 && day->year < 2070 && civil_is_valid(day);
}

/* The day that `text` starts with, or 0. `digits` is the run of digits at its start. */
static int64_t date_at(struct slice text, struct slice digits)
{
	struct civil day = { .day = 1 };
	bool is_compact =
		digits.len >= DATE_DIGITS && digits.len <= TIME_DIGITS && digits.len % 2 == 0;
	enum iso_field last = iso_take_date(&text, "-_.", is_compact, &day);
	bool ends = is_compact || !text.len || !is_digit(*text.ptr);
	uint64_t epoch;

	/* In out.2019.07 the numbers are more likely a job's and a rank's. */
	if (last == ISO_MONTH && slice_end(digits)[0] != '-')
		return 0;
	if (last >= ISO_MONTH && ends && is_plausible(&day))
		return civil_to_seconds(&day);
	if (digits.len == EPOCH_DIGITS && *digits.ptr == '1' && slice_to_u64(digits, &epoch))
		return (int64_t)(epoch - epoch % DAY);
	return 0;
}

int64_t name_date(struct slice name)
{
	int64_t date = 0;

	for (size_t at = 0, end; at < name.len; at = end + 1) {
		for (end = at; end < name.len && is_digit(name.ptr[end]);)
			end++;

		struct slice text = slice_from(name, at);
		bool follows_word = at && is_letter(name.ptr[at - 1]);
		/* As in job.o20261225 or node2019-03, digits after a letter are an id. */
		int64_t found = follows_word ? 0 : date_at(text, slice_head(text, end - at));

		date = found ? found : date;
	}
	return date;
}

/* Lengths of time as schedulers write them: 90, 01:30 or 00:01:30, perhaps with a fraction. */
#pragma once

#include "base/calendar.h"
#include "base/line.h"

struct duration {
	uint64_t seconds; /* with the last field taken for seconds */
	int fields;       /* 1 to 3 */
	bool carries;     /* a field after the first is 60 or more, as in 0:90:00 */
};

/* Takes [[H:]M:]S, with any number of digits in each. After a failure, `in` is anywhere. */
static inline bool duration_take(struct slice *in, struct duration *out)
{
	*out = (struct duration){ 0 };
	do {
		uint64_t field;

		if (!slice_take_u64(in, &field) ||
		    __builtin_mul_overflow(out->seconds, MINUTE, &out->seconds) ||
		    __builtin_add_overflow(out->seconds, field, &out->seconds))
			return false;
		out->carries |= out->fields && field >= MINUTE;
	} while (++out->fields < 3 && slice_skip(in, S(":")));
	return true;
}

/* Takes a point and the digits after it, if there is a point. Returns them in millionths. */
static inline uint64_t take_millionths(struct slice *in)
{
	uint64_t sum = 0;

	if (!slice_skip(in, S(".")))
		return 0;
	for (uint64_t worth = MICROS / 10; in->len && is_digit(*in->ptr); worth /= 10) {
		sum += worth * (uint64_t)(*in->ptr - '0');
		*in = slice_from(*in, 1);
	}
	return sum;
}

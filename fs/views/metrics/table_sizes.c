#include "fs/views/metrics/table_sizes.h"

#include <stdio.h>

#include "base/calendar.h"
#include "base/cancel.h"
#include "fs/views/measured.h"

enum { LONG_TABLE = 20000, DIGITS = 15, MOST_ZEROS = 24 };

int open_measured(const struct node *node, block_measure *measure, void *context, uint64_t size,
		  struct content **out, struct error *err)
{
	const struct run *run = node_run(node);
	AUTO(values_close_p) struct values *values = values_open(node->snapshot, run);
	struct mark mark = { size, slice_hash(slice_of(run->name), 0) };
	const struct column_block *block;
	const struct value *value;
	bool is_known = run_size(run).values >= LONG_TABLE && !run->choice && run->sources.len == 1;
	int found = 0;

	for (size_t i = 0; i < run->stats.len; i++)
		is_known &= !(run_metric(run, i).flags & METRIC_TOTAL);
	while (is_known && (found = values_peek_block(values, &block, err)) > 0) {
		is_known =
			block->columns.metrics.len && measure(context, values, block, &mark.size);
		mark.digest = slice_hash(block->bytes, mark.digest);
		values_skip_block(values);
		TRY(cancel_check(err));
	}
	if (is_known && !found)
		found = values_next(values, &value, err);
	TRY(found);
	if (!is_known || found)
		return node_render(node, out, err);
	*out = measured_content(node, mark);
	return 0;
}

static inline size_t number_text_bytes(int64_t digits, int exponent, struct buf *room)
{
	if (digits < 0 || exponent > 0 || exponent < -MOST_ZEROS) {
		room->len = 0;
		number_print(room, (struct number){ digits, exponent });
		return room->len;
	}

	int count = (int)decimal_length((uint64_t)digits | 1);

	return (size_t)(exponent ? MAX(count, 1 - exponent) + 1 : count);
}

uint64_t column_text_bytes(const struct value_columns *c, const struct packed_numbers *column)
{
	const struct packed_integers digits = column->digits;
	struct slice form = packed_text(c, &column->forms, 0);
	AUTO_BUF room = { 0 };
	uint64_t bytes = 0;

	for (size_t row = 0; row < c->rows; row++) {
		if (column->forms.ids.width)
			form = packed_text(c, &column->forms, row);
		bytes += form_is_missing(form) ? strlen("NA")
					       : number_text_bytes(packed_at(&digits, row),
								   form_exponent(form), &room);
	}
	return bytes;
}

/*
 * Gives the quotient's 15 digits, and the power of ten of the first. Returns false if it cannot be
 * sure how they round.
 */
static bool round_quotient(double quotient, uint64_t *digits, int *power)
{
	uint64_t bits;

	if (quotient < 1e-8 || quotient >= 1e13)
		return false;
	memcpy(&bits, &quotient, sizeof(bits));

	uint64_t mantissa = (bits & low_bits(52)) | (uint64_t)1 << 52;
	int twos = (int)(bits >> 52) - 1023;

	/* The power is this, or one more. */
	for (*power = (int)floor_div((int64_t)twos * 1233, 4096);; ++*power) {
		int shift = DIGITS - 1 - *power;
		unsigned __int128 scaled =
			(unsigned __int128)mantissa * powers_of_ten[MIN(shift, 19)];
		int below = 52 - twos;

		if (shift > 22)
			return false;
		scaled *= powers_of_ten[MAX(shift - 19, 0)];

		unsigned __int128 half = (unsigned __int128)1 << (below - 1);

		*digits = (uint64_t)((scaled + half) >> below);
		if ((scaled & (2 * half - 1)) == half)
			return false;
		if (*digits < powers_of_ten[DIGITS])
			return *digits >= powers_of_ten[DIGITS - 1];
	}
}

void quotient_print(struct buf *out, double quotient)
{
	char text[DIGITS];
	size_t count = DIGITS;
	uint64_t digits;
	int power;

	if (!round_quotient(quotient, &digits, &power)) {
		buf_printf(out, "%.15g", quotient);
		return;
	}
	for (size_t i = DIGITS; i--; digits /= 10)
		text[i] = (char)('0' + digits % 10);

	size_t whole = power < -4 ? 1 : (size_t)MAX(power + 1, 0);

	while (count > whole && text[count - 1] == '0')
		count--;
	buf_add(out, whole ? (struct slice){ text, whole }
			   : slice_head(S("0.000"), (size_t)(1 - power)));
	if (whole && count > whole)
		buf_addc(out, '.');
	buf_add(out, (struct slice){ text + whole, count - whole });
	if (power < -4) { /* it is -8 at the least */
		buf_adds(out, "e-0");
		buf_addc(out, (char)('0' - power));
	}
}

size_t quotient_text_bytes(double quotient)
{
	uint64_t digits;
	int count = DIGITS;
	int power;

	if (quotient == 0)
		return 1;
	if (!round_quotient(quotient, &digits, &power))
		return (size_t)snprintf(NULL, 0, "%.15g", quotient);
	for (; digits % 10 == 0; digits /= 10)
		count--;
	if (power < -4)
		return (size_t)count + (count > 1) + strlen("e-05");
	return (size_t)(power < 0 ? count + 1 - power : count > power + 1 ? count + 1 : power + 1);
}

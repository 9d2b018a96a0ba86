#include "stats/distribution.h"

#include <math.h>

#include "stats/select.h"

static const uint64_t percents[QUANTILE_COUNT] = { 0, 25, 50, 75, 95, 100 };

/* n * times. A product with more digits than a number can hold loses its last ones. */
static struct number multiply(struct number n, uint64_t times)
{
	const __int128 limit = (__int128)10000000000000000000U * 1000000000000000000;
	__int128 product;

	if (times == 1)
		return n;
	while (__builtin_mul_overflow(n.digits, times, &product) || product >= limit ||
	       product <= -limit)
		n = (struct number){ n.digits / 10, n.exponent + 1 };
	return (struct number){ product, n.exponent };
}

/* So many hundredths of the way from one to the other. */
static struct number between(struct number low, struct number high, uint64_t hundredths)
{
	struct number step = multiply(number_subtract(high, low), hundredths);

	step.exponent -= 2;
	return number_trim(hundredths ? number_add(low, step) : low);
}

/* Sets the quantiles that lie at `n`, which comes `times` times, or between it and the previous. */
static void note_quantiles(struct rising_numbers *r, struct number n, uint64_t times)
{
	for (; r->next < QUANTILE_COUNT; r->next++) {
		uint64_t hundredths = (r->result.count - 1) * percents[r->next];

		r->next_position = (hundredths + 99) / 100;
		if (r->next_position >= r->seen + times)
			return;
		r->result.quantiles[r->next] =
			between(hundredths / 100 < r->seen ? r->previous : n, n, hundredths % 100);
	}
}

void rising_add(struct rising_numbers *r, struct number n, uint64_t times)
{
	if (r->next_position < r->seen + times)
		note_quantiles(r, n, times);

	/* Distances keep the digits in which large and close numbers differ, such as times. */
	struct number distance = number_subtract(n, r->result.quantiles[Q_MIN]);

	if (!r->seen || distance.exponent != r->unit_exponent) {
		r->unit_exponent = distance.exponent;
		r->unit = distance.exponent ? powl(10, distance.exponent) : 1;
	}

	long double real =
		r->unit * (distance.digits <= INT64_MAX ? (long double)(int64_t)distance.digits
							: (long double)distance.digits);

	r->above_least += real * times;
	r->squares += real * real * times;
	r->result.sum =
		r->seen ? number_add(r->result.sum, multiply(n, times)) : multiply(n, times);
	r->previous = n;
	r->seen += times;
}

const struct distribution *rising_finish(struct rising_numbers *r)
{
	struct distribution *d = &r->result;
	long double spread = r->squares - r->above_least * r->above_least / d->count;

	d->sum = number_trim(d->sum);
	d->avg = d->count > 1 ? number_divide(d->sum, d->count) : d->sum;
	d->stddev = d->count > 1 ? (double)sqrtl((spread < 0 ? 0 : spread) / (d->count - 1)) : NAN;
	return d;
}

void distribution_of_integers(const int64_t *values, size_t count, int32_t exponent,
			      struct distribution *out)
{
	struct rising_numbers r = { { count, .sum = { 0, exponent } } };
	long double unit = exponent ? powl(10, exponent) : 1;
	size_t ranks[2 * QUANTILE_COUNT];
	int64_t found[2 * QUANTILE_COUNT];

	for (size_t q = 0; q < QUANTILE_COUNT; q++) {
		ranks[2 * q] = (count - 1) * percents[q] / 100;
		ranks[2 * q + 1] = ((count - 1) * percents[q] + 99) / 100;
	}
	select_ranks(values, count, ranks, COUNT_OF(ranks), found);
	for (size_t q = 0; q < QUANTILE_COUNT; q++)
		r.result.quantiles[q] = between((struct number){ found[2 * q], exponent },
						(struct number){ found[2 * q + 1], exponent },
						(count - 1) * percents[q] % 100);
	for (size_t i = 0; i < count; i++) {
		long double distance = values[i] - found[0];

		r.result.sum.digits += values[i];
		r.squares += distance * distance;
	}
	r.above_least = unit * (long double)(r.result.sum.digits - (__int128)found[0] * count);
	r.squares *= unit * unit;
	*out = *rising_finish(&r);
}

/*
 * Unlike put_number(), these two take any exponent, as arithmetic may give one beyond the usual
 * range.
 */
static void put_result(struct buf *out, struct number n)
{
	put_number(out, (struct number){ n.digits });
	put_int(out, n.exponent);
}

static struct number get_result(struct wire *in)
{
	struct number n = get_number(in);

	n.exponent = (int32_t)get_int(in);
	return n;
}

void put_distribution(struct buf *out, const struct distribution *d)
{
	put_uint(out, d->count);
	for (size_t i = 0; i < QUANTILE_COUNT; i++)
		put_result(out, d->quantiles[i]);
	put_result(out, d->sum);
	put_result(out, d->avg);
	buf_add(out, (struct slice){ (const char *)&d->stddev, sizeof(d->stddev) });
}

void get_distribution(struct wire *in, struct distribution *d)
{
	d->count = get_uint(in);
	for (size_t i = 0; i < QUANTILE_COUNT; i++)
		d->quantiles[i] = get_result(in);
	d->sum = get_result(in);
	d->avg = get_result(in);

	struct slice stddev = get_bytes(in, sizeof(d->stddev));

	memcpy(&d->stddev, stddev.ptr, stddev.len);
}

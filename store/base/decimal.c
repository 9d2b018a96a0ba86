#include "base/decimal.h"

#include <math.h>

enum { AVERAGE_DIGITS = 15, MOST_ZEROS = 24 };

#define E18 ((__int128)1000000000000000000)
#define POWERS(unit) (unit), (unit)*10, (unit)*100, (unit)*1000, (unit)*10000, (unit)*100000
#define POWERS_18(unit) POWERS(unit), POWERS((unit)*1000000), POWERS((unit)*1000000000000)

static const __int128 powers[NUMBER_DIGITS + 1] = { POWERS_18((__int128)1), POWERS_18(E18),
						    (E18 * E18), (E18 * E18) * 10 };

const uint64_t powers_of_ten[] = { POWERS_18(1ULL), (uint64_t)E18, (uint64_t)E18 * 10 };

static __int128 magnitude(struct number n)
{
	return n.digits < 0 ? -n.digits : n.digits;
}

static int digit_count(struct number n)
{
	int count = 1;

	while (count < NUMBER_DIGITS && magnitude(n) >= powers[count])
		count++;
	return count;
}

/* Lowers the exponent to `exponent`, or as far as the digits allow. */
static struct number refine(struct number n, int32_t exponent)
{
	int32_t steps = n.exponent - exponent;

	if (!n.digits)
		return (struct number){ 0, exponent };
	if (steps >= NUMBER_DIGITS || magnitude(n) >= powers[NUMBER_DIGITS - steps])
		steps = NUMBER_DIGITS - digit_count(n);
	return (struct number){ n.digits * powers[steps], n.exponent - steps };
}

/* Raises the exponent, rounding half away from zero. */
static struct number coarsen(struct number n, int32_t exponent)
{
	int32_t steps = exponent - n.exponent;

	if (steps > NUMBER_DIGITS)
		return (struct number){ 0, exponent };

	__int128 digits = (magnitude(n) + powers[steps] / 2) / powers[steps];

	return (struct number){ n.digits < 0 ? -digits : digits, exponent };
}

struct number number_add_any(struct number a, struct number b)
{
	if (a.exponent != b.exponent) {
		struct number fine = a.exponent < b.exponent ? a : b;

		a = refine(a.exponent < b.exponent ? b : a, fine.exponent);
		b = a.exponent == fine.exponent ? fine : coarsen(fine, a.exponent);
	}
	a.digits += b.digits;
	return magnitude(a) < powers[NUMBER_DIGITS] ? a : coarsen(a, a.exponent + 1);
}

int number_compare(struct number a, struct number b)
{
	if (a.exponent > b.exponent)
		a = refine(a, b.exponent);
	else if (b.exponent > a.exponent)
		b = refine(b, a.exponent);
	/*
	 * If the exponents still differ, the number with the larger one is the further from zero.
	 */
	if (a.exponent > b.exponent)
		return COMPARE(a.digits, 0);
	if (b.exponent > a.exponent)
		return COMPARE(0, b.digits);
	return COMPARE(a.digits, b.digits);
}

struct number number_divide(struct number sum, uint64_t count)
{
	struct number n = refine(sum, sum.exponent - NUMBER_DIGITS);

	n.digits /= count;

	int32_t wanted = n.exponent + digit_count(n) - AVERAGE_DIGITS;

	wanted = MIN(wanted, MAX(0, sum.exponent));
	return number_trim(wanted > n.exponent ? coarsen(n, wanted) : n);
}

struct number number_trim(struct number n)
{
	if (!n.digits)
		return (struct number){ 0 };
	for (; n.exponent < 0 && n.digits % 10 == 0; n.exponent++)
		n.digits /= 10;
	return n;
}

double real_times_power(double real, int exponent)
{
	static const double exact[] = { 1,    1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
					1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
					1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22 };
	size_t steps = (size_t)abs(exponent);
	double power = steps < COUNT_OF(exact) ? exact[steps] : pow(10, (double)steps);

	return exponent < 0 ? real / power : real * power;
}

double number_real(struct number n)
{
	if (!n.exponent || !n.digits)
		return (double)n.digits;
	return real_times_power((double)n.digits, n.exponent);
}

struct number number_near(double real)
{
	enum { DIGITS = 9, MOST_DIGITS = 17, LEAST_EXPONENT = -300 };

	if (fabs(real) < pow(10, LEAST_EXPONENT + DIGITS))
		return (struct number){ 0 };

	int whole = (int)floor(log10(fabs(real))) + 1;
	int exponent = whole > MOST_DIGITS ? whole - MOST_DIGITS : MIN(whole - DIGITS, 0);

	return number_trim((struct number){ llround(real * pow(10, -exponent)), exponent });
}

static void print_zeros(struct buf *out, size_t count)
{
	while (count--)
		buf_addc(out, '0');
}

static void print_with_point(struct buf *out, struct slice digits, size_t whole)
{
	buf_add(out, slice_head(digits, whole));
	if (whole < digits.len)
		buf_addc(out, '.');
	buf_add(out, slice_from(digits, whole));
}

/* Writes the digits so that they end at `end`. */
static struct slice spell(__int128 value, char *end)
{
	char *at = end;

	for (; value > UINT64_MAX; value /= 10)
		*--at = (char)('0' + value % 10);
	for (uint64_t rest = (uint64_t)value; rest || at == end; rest /= 10)
		*--at = (char)('0' + rest % 10);
	return slice_between(at, end);
}

void number_print(struct buf *out, struct number n)
{
	char room[NUMBER_DIGITS + 3];
	struct slice digits = spell(magnitude(n), room + sizeof(room));
	int whole = (int)digits.len + n.exponent;

	if (n.digits < 0)
		buf_addc(out, '-');
	if (n.exponent > MOST_ZEROS || whole < -MOST_ZEROS) {
		while (digits.len > 1 && slice_chop(&digits, S("0")))
			continue;
		print_with_point(out, digits, 1);
		buf_printf(out, "e%d", whole - 1);
	} else if (n.exponent >= 0) {
		buf_add(out, digits);
		print_zeros(out, n.digits ? (size_t)n.exponent : 0);
	} else if (whole > 0) {
		print_with_point(out, digits, (size_t)whole);
	} else {
		buf_adds(out, "0.");
		print_zeros(out, (size_t)-whole);
		buf_add(out, digits);
	}
}

enum { WIRE_NEGATIVE = 1, WIRE_WIDE = 2, WIRE_FLAG_BITS = 2 };

void put_number(struct buf *out, struct number n)
{
	uint64_t high = (uint64_t)(magnitude(n) >> 64);

	put_uint(out, zigzag(n.exponent) << WIRE_FLAG_BITS | (high ? WIRE_WIDE : 0) |
			      (n.digits < 0 ? WIRE_NEGATIVE : 0));
	put_uint(out, (uint64_t)magnitude(n));
	if (high)
		put_uint(out, high);
}

struct number get_number(struct wire *w)
{
	uint64_t head = get_uint(w);
	int64_t exponent = unzigzag(head >> WIRE_FLAG_BITS);
	unsigned __int128 digits = get_uint(w);

	if (head & WIRE_WIDE)
		digits |= (unsigned __int128)get_uint(w) << 64;
	if (digits >= (unsigned __int128)powers[NUMBER_DIGITS] ||
	    llabs(exponent) >= NUMBER_EXPONENT) {
		w->bad = true;
		return (struct number){ 0 };
	}
	return (struct number){ head & WIRE_NEGATIVE ? -(__int128)digits : (__int128)digits,
				(int32_t)exponent };
}

/* Units, and how they become base units. */
#include "metrics/catalogue_tables.h"

static const struct unit {
	const char *base;
	const char *symbols; /* in this case; they take a prefix */
	const char *words;   /* in any case; they take a prefix */
	enum quantity_kind kind;
	int times; /* if it is not 1 */
} units[] = {
	{ "s", "s", "sec|secs|second|seconds", QUANTITY_TIME },
	{ "s", "", "min|minute|minutes", QUANTITY_TIME, 60 },
	{ "s", "h", "hour|hours", QUANTITY_TIME, 3600 },
	{ "J", "J|j", "joule|joules", QUANTITY_ENERGY },
	{ "J", "", "Wh", QUANTITY_ENERGY, 3600 },
	{ "W", "W|w", "watt|watts", QUANTITY_POWER },
	{ "Hz", "", "Hz|hertz", QUANTITY_FREQUENCY },
	{ "V", "V", "volt|volts", QUANTITY_VOLTAGE },
	{ "A", "A", "amp|amps|ampere|amperes", QUANTITY_CURRENT },
	{ "C", "C|°C", "degC|celsius", QUANTITY_TEMPERATURE },
	{ "B", "B", "byte|bytes", QUANTITY_COUNT },
	{ "FLOP", "", "flop", QUANTITY_COUNT },
	{ "cycle", "", "cycle|cycles", QUANTITY_COUNT },
	{ "inst", "", "inst|instructions", QUANTITY_COUNT },
	{ "sector", "", "sector|sectors", QUANTITY_COUNT },
	{ "count", "", "count|counts|events", QUANTITY_COUNT },
	{ "%", "%", "pct|percent", QUANTITY_RATIO },
	{ "%", "", "ratio", QUANTITY_RATIO, 100 },
};

static const struct prefix {
	const char *symbols;
	int64_t digits;
	int exponent;
} prefixes[] = {
	{ "p|pico", 1, -12 },   { "n|nano", 1, -9 },    { "u|µ|μ|micro", 1, -6 },
	{ "m|milli", 1, -3 },   { "k|K|kilo", 1, 3 },   { "M|mega", 1, 6 },
	{ "G|g|giga", 1, 9 },   { "T|tera", 1, 12 },    { "P", 1, 15 },
	{ "Ki|ki", 1LL << 10 }, { "Mi|mi", 1LL << 20 }, { "Gi|gi", 1LL << 30 },
	{ "Ti", 1LL << 40 },
};

enum { LONGEST_PREFIX = 5 };

static const struct unit *unit_named(struct slice text)
{
	for (const struct unit *u = units; u < units + COUNT_OF(units); u++)
		if (list_has(u->symbols, text, slice_eq) ||
		    list_has(u->words, text, slice_eq_nocase))
			return u;
	return NULL;
}

static bool prefix_scale(struct slice text, const struct unit *unit, struct number *scale)
{
	/* Nobody means millihertz or millibytes. */
	if (slice_eq(text, S("m")) &&
	    (unit->kind == QUANTITY_FREQUENCY || unit->kind == QUANTITY_COUNT))
		text = S("M");
	*scale = (struct number){ 1, 0 };
	for (const struct prefix *p = prefixes; p < prefixes + COUNT_OF(prefixes); p++) {
		if (list_has(p->symbols, text, slice_eq)) {
			*scale = (struct number){ p->digits, p->exponent };
			return true;
		}
	}
	return !text.len;
}

static const struct unit *read_unit(struct slice text, struct number *scale)
{
	for (size_t n = 0; n <= LONGEST_PREFIX && n < text.len; n++) {
		const struct unit *unit = unit_named(slice_from(text, n));

		if (unit && prefix_scale(slice_head(text, n), unit, scale)) {
			scale->digits *= unit->times ? unit->times : 1;
			return unit;
		}
	}
	*scale = (struct number){ 1, 0 };
	return NULL;
}

static bool is_plain_count(const struct unit *unit)
{
	return unit && list_has("cycle|inst|count", slice_of(unit->base), slice_eq);
}

struct number unit_to_base(struct slice unit, struct buf *base)
{
	struct slice below = slice_trim(unit);
	struct slice above;
	bool divided = slice_cut(&below, '/', &above);
	struct number scale;
	struct number divisor;
	const struct unit *top = read_unit(above, &scale);
	const struct unit *bottom = read_unit(below, &divisor);

	if (!divided) {
		if (!is_plain_count(top))
			buf_add(base, top ? slice_of(top->base) : above);
		return scale;
	}
	if (!bottom || divisor.digits != 1) {
		buf_add(base, slice_trim(unit));
		return (struct number){ 1, 0 };
	}
	if (top && !strcmp(top->base, "cycle") && bottom->kind == QUANTITY_TIME)
		buf_adds(base, "Hz");
	else
		buf_printf(base, "%.*s/%s", FMT(top ? slice_of(top->base) : above), bottom->base);
	scale.exponent -= divisor.exponent;
	return scale;
}

enum quantity_kind unit_kind(struct slice base)
{
	const struct unit *unit = unit_named(base);

	if (slice_has(base, '/'))
		return QUANTITY_RATIO;
	return unit ? unit->kind : QUANTITY_OTHER;
}

struct slice unit_chop(struct slice *name)
{
	/* After a mere underscore, "min" or "a" is more likely something else. */
	static const char endings[] = "s|ms|us|ns|sec|secs|msec|usec|nsec|seconds|milliseconds|"
				      "microseconds|j|mj|uj|kj|joules|wh|kwh|w|mw|kw|watts|hz|khz|"
				      "mhz|ghz|hertz|bytes|volts|amperes|celsius|pct|percent";
	struct slice rest = *name;
	struct number scale;
	bool closed = slice_chop(&rest, S(")")) || slice_chop(&rest, S("]"));

	slice_chop(&rest, S("_total"));

	size_t start = rest.len;

	while (start && !slice_has(closed ? S("([") : S("_/ "), rest.ptr[start - 1]))
		start--;

	struct slice unit = slice_from(rest, start);

	if (start < 2 || !read_unit(unit, &scale))
		return S("");

	struct slice stem = slice_trim(slice_head(rest, start - 1));
	bool slash = rest.ptr[start - 1] == '/';

	if (!closed && !slash && !list_has(endings, unit, slice_eq_nocase))
		return S("");
	/* "reads/s" and "reads_per_sec" are rates, but "runtime/s" is in seconds. */
	if (slice_ends(stem, S("per")) ||
	    (slash && unit_kind(unit) == QUANTITY_TIME && !slice_ends(stem, S("ime"))))
		return S("");
	*name = stem;
	return unit;
}

struct number quantity_in_base(const struct quantity *q, struct number n)
{
	const __int128 most = (__int128)1000000000000000000 * 1000000000000000000 * 10;
	const __int128 limit = q->scale.digits == 1 ? 0 : most / q->scale.digits;

	for (; limit && (n.digits >= limit || n.digits <= -limit); n.exponent++)
		n.digits /= 10;
	if (!n.digits)
		return (struct number){ 0 };
	return (struct number){ n.digits * q->scale.digits, n.exponent + q->scale.exponent };
}

double quantity_real(const struct quantity *q, struct number n)
{
	/* A conversion from 64 bits is many times as quick. */
	double digits =
		(n.digits == (int64_t)n.digits ? (double)(int64_t)n.digits : (double)n.digits) *
		(double)(int64_t)q->scale.digits;
	int exponent = n.exponent + q->scale.exponent;

	if (!exponent || !n.digits)
		return digits;
	return real_times_power(digits, exponent);
}

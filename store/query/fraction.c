#include "query/fraction.h"

#include "base/vectorised.h"

enum { MOST_DIGITS = 9 };

static uint32_t digits_of(uint32_t flags)
{
	return MIN((flags & FLAG_DIGITS) >> FLAG_DIGITS_SHIFT, MOST_DIGITS);
}

/* A fraction is some digits, and perhaps a Z. */
struct fraction_needle fraction_needle_of(struct slice text, enum match_kind kind)
{
	struct fraction_needle needle = { kind };
	uint32_t zulu = slice_chop(&text, S("z")) ? FLAG_ZULU : 0;
	uint32_t wanted = (uint32_t)text.len;
	uint64_t value = 0;

	if (text.len > MOST_DIGITS || (wanted && !slice_to_u64(text, &value)))
		return needle;
	needle.flags = wanted << FLAG_DIGITS_SHIFT | zulu;
	needle.nanos = (uint32_t)value * fraction_unit(wanted);
	for (uint32_t width = MAX(wanted, 1); width <= (kind == MATCH_TOKEN ? wanted : MOST_DIGITS);
	     width++) {
		needle.widths |= fraction_width_bit(width << FLAG_DIGITS_SHIFT | zulu);
		if (kind != MATCH_TOKEN)
			needle.widths |= fraction_width_bit(width << FLAG_DIGITS_SHIFT | FLAG_ZULU);
	}
	return needle;
}

static inline uint32_t without_first_digit(uint32_t nanos)
{
	return nanos % 100000000 * 10;
}

static bool holds(const struct fraction_needle *needle, uint32_t nanos, uint32_t flags)
{
	uint32_t wanted = digits_of(needle->flags);
	uint32_t spare = digits_of(flags) - wanted;
	uint32_t first = needle->flags & FLAG_ZULU ? spare : 0;
	uint32_t last = needle->kind == MATCH_SUBSTRING ? spare : 0;

	if (!(needle->widths & fraction_width_bit(flags)))
		return false;
	for (uint32_t skipped = 0; skipped <= last; skipped++, nanos = without_first_digit(nanos))
		if (skipped >= first && nanos - needle->nanos < fraction_unit(wanted))
			return true;
	return false;
}

/* Marks the lines that have the digits at one of the first so many places, whatever their flags. */
VECTORISED static void mark_likely(const struct fraction_needle *needle, const uint32_t *nanos,
				   uint32_t count, uint32_t places, uint8_t *restrict likely)
{
	uint32_t unit = fraction_unit(digits_of(needle->flags));
	uint32_t least = needle->nanos;
	uint32_t rest[PAGE_LINES];

	for (uint32_t i = 0; i < count; i++)
		likely[i] = nanos[i] - least < unit;
	for (; places > 1; places--, nanos = rest) {
		for (uint32_t i = 0; i < count; i++)
			rest[i] = without_first_digit(nanos[i]);
		for (uint32_t i = 0; i < count; i++)
			likely[i] |= rest[i] - least < unit;
	}
}

static uint32_t places_in(const struct fraction_needle *needle, const struct segment *segment)
{
	uint32_t widths = segment->fraction_widths & needle->widths;
	uint32_t widest = 31 - (uint32_t)__builtin_clz(((widths | widths >> 16) & 0xffff) | 1);
	uint32_t wanted = digits_of(needle->flags);

	return needle->kind == MATCH_SUBSTRING && widest > wanted ? widest - wanted + 1 : 1;
}

int fraction_match(const struct fraction_needle *needle, struct scan *scan, uint32_t page,
		   uint64_t *hits, struct error *err)
{
	uint32_t count = segment_page_lines(scan->segment, page);
	uint8_t likely[PAGE_LINES];
	const uint32_t *nanos;
	const uint32_t *flags;

	TRY(scan_page(scan, COLUMN_NANOS, page, &nanos, err));
	mark_likely(needle, nanos, count, places_in(needle, scan->segment), likely);

	const uint8_t *first = memchr(likely, 1, count);

	if (!first)
		return 0;
	TRY(scan_page(scan, COLUMN_FLAGS, page, &flags, err));
	for (uint32_t i = (uint32_t)(first - likely); i < count; i++)
		if (likely[i] && holds(needle, nanos[i], flags[i]))
			hits[i / 64] |= (uint64_t)1 << i % 64;
	return 0;
}

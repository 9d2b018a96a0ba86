#include <endian.h>

#include "base/vectorised.h"
#include "db/codec/column.h"
#include "db/codec/limits.h"

enum { PACKED_BYTES = 4 * PAGE_LINES + 8 };

/* A page's values after one transform. */
struct codes {
	uint32_t at[PAGE_LINES];
	uint32_t base, form;
	size_t bits; /* about what they will take */
};

static unsigned width_of(uint32_t all)
{
	return all ? 32 - (unsigned)__builtin_clz(all) : 0;
}

static void put_packed(struct buf *out, const uint32_t *values, size_t count)
{
	uint32_t all = 0;
	uint64_t pending = 0;
	unsigned used = 0;

	for (size_t i = 0; i < count; i++)
		all |= values[i];

	unsigned width = width_of(all);

	put_uint(out, width);

	char *at = buf_room(out, PACKED_BYTES);

	for (size_t i = 0; i < count; i++) {
		pending |= (uint64_t)values[i] << used;
		used += width;
		memcpy(at, &(uint64_t){ htole64(pending) }, sizeof(pending));
		at += used / 8;
		pending >>= used & ~7U;
		used %= 8;
	}
	out->len += (count * width + 7) / 8;
}

/* Divides out thousands, which fractions of a second mostly have. Returns the divisor. */
static uint32_t scale_down(uint32_t *values, size_t count)
{
	uint32_t scale = 1;

	for (; scale < 1000000; scale *= 1000) {
		for (size_t i = 0; i < count; i++)
			if (values[i] % 1000)
				return scale;
		for (size_t i = 0; i < count; i++)
			values[i] /= 1000;
	}
	return scale;
}

/* Takes runs only where they save a quarter, as they are slower to read. */
VECTORISED static void weigh(struct codes *c, size_t count)
{
	enum { LENGTH_BITS = 7 };
	uint32_t all = c->at[0];
	uint32_t runs = 1;

	for (size_t i = 1; i < count; i++) {
		all |= c->at[i];
		runs += c->at[i] != c->at[i - 1];
	}
	c->bits = count * width_of(all);

	size_t as_runs = (size_t)runs * (width_of(all) + LENGTH_BITS) * 4 / 3;

	if (as_runs < c->bits || !all) {
		c->bits = as_runs;
		c->form |= CODED_RUNS;
	}
}

VECTORISED static void transform(const uint32_t *restrict values, size_t count,
				 struct codes *restrict plain, struct codes *restrict deltas)
{
	uint32_t least = UINT32_MAX;

	for (size_t i = 0; i < count; i++)
		least = MIN(least, values[i]);
	for (size_t i = 0; i < count; i++)
		plain->at[i] = values[i] - least;
	plain->base = least;
	plain->form = 0;

	deltas->at[0] = 0;
	for (size_t i = 1; i < count; i++) {
		uint32_t delta = values[i] - values[i - 1];

		deltas->at[i] = delta << 1 ^ (0 - (delta >> 31));
	}
	deltas->base = values[0];
	deltas->form = CODED_DELTAS;
}

static void put_runs(struct buf *out, uint32_t *codes, size_t count)
{
	uint32_t extra[PAGE_LINES];
	size_t runs = 0;

	for (size_t i = 0, end; i < count; i = end, runs++) {
		for (end = i + 1; end < count && codes[end] == codes[i];)
			end++;
		codes[runs] = codes[i];
		extra[runs] = (uint32_t)(end - i - 1);
	}
	put_uint(out, runs);
	put_packed(out, codes, runs);
	put_packed(out, extra, runs);
}

void column_encode(struct buf *out, const uint32_t *values, size_t count)
{
	uint32_t scaled[PAGE_LINES];
	struct codes plain;
	struct codes deltas;

	memcpy(scaled, values, count * sizeof(*scaled));

	uint32_t scale = scale_down(scaled, count);

	transform(scaled, count, &plain, &deltas);
	weigh(&plain, count);
	weigh(&deltas, count);

	struct codes *best = deltas.bits < plain.bits - plain.bits / 8 ? &deltas : &plain;

	put_uint(out, best->form);
	put_uint(out, best->base);
	put_uint(out, scale);
	if (best->form & CODED_RUNS)
		put_runs(out, best->at, count);
	else
		put_packed(out, best->at, count);
}

#include "base/vectorised.h"
#include "db/codec/bits.h"
#include "db/codec/column.h"
#include "db/codec/limits.h"
#include "db/codec/predicted.h"

/* A page's values after one transform. */
struct codes {
	uint32_t at[PAGE_LINES];
	uint32_t base, form;
	size_t bits; /* about what they will take */
};

static void put_packed(struct buf *out, const uint32_t *values, size_t count)
{
	struct bit_writer w = { out };
	uint32_t all = 0;

	for (size_t i = 0; i < count; i++)
		all |= values[i];

	unsigned width = bit_width(all);

	put_uint(out, width);
	for (size_t i = 0; i < count; i++)
		put_bits(&w, values[i], width);
	end_bits(&w);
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
	c->bits = count * bit_width(all);

	size_t as_runs = (size_t)runs * (bit_width(all) + LENGTH_BITS) * 4 / 3;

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

/* Only if it saves a quarter, and two bits a value. */
static bool put_predicted(struct buf *out, const uint32_t *values, size_t count, uint32_t scale,
			  size_t packed_bits)
{
	size_t saving = MAX(packed_bits / 4, 2 * count);
	size_t start = out->len;
	uint64_t wide[PAGE_LINES];

	if (packed_bits <= saving)
		return false;
	for (size_t i = 0; i < count; i++)
		wide[i] = values[i];
	put_uint(out, CODED_PREDICTED);
	put_uint(out, 0);
	put_uint(out, scale);
	if (!predicted_put(out, wide, count, (packed_bits - saving) / 8))
		out->len = start;
	return out->len > start;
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

	if (put_predicted(out, scaled, count, scale, best->bits))
		return;
	put_uint(out, best->form);
	put_uint(out, best->base);
	put_uint(out, scale);
	if (best->form & CODED_RUNS)
		put_runs(out, best->at, count);
	else
		put_packed(out, best->at, count);
}

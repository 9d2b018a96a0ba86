#include "db/column.h"

#include "db/pack.h"
#include "db/segment.h"

enum { ID_NEW, ID_SAME, ID_OTHER };

static uint32_t bits(uint32_t value)
{
	return 32 - (uint32_t)__builtin_clz(value | 1);
}

static uint32_t fold_sign(uint32_t delta)
{
	return delta << 1 ^ (0 - (delta >> 31));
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

/* Judged from a sample. */
static bool deltas_are_smaller(const uint32_t *values, size_t count, uint32_t least)
{
	uint32_t plain = 0;
	uint32_t delta = 0;

	for (size_t i = 1; i < count; i += 7) {
		plain += bits(values[i] - least);
		delta += bits(fold_sign(values[i] - values[i - 1]));
	}
	return delta < plain;
}

static void to_id_codes(uint32_t *values, size_t count, uint32_t first)
{
	uint32_t top = first;
	uint32_t last = first;

	for (size_t i = 0; i < count; i++) {
		uint32_t value = values[i];

		values[i] = value == last ? ID_SAME : value == top + 1 ? ID_NEW : value + ID_OTHER;
		top = MAX(top, value);
		last = value;
	}
}

static void from_id_codes(uint32_t *values, size_t count, uint32_t first)
{
	uint32_t top = first;
	uint32_t last = first;

	for (size_t i = 0; i < count; i++) {
		uint32_t code = values[i];
		uint32_t known = code == ID_SAME ? last : top + 1;

		values[i] = last = code >= ID_OTHER ? code - ID_OTHER : known;
		top = MAX(top, last);
	}
}

static void put_planes(struct buf *out, const uint32_t *codes, size_t count)
{
	char plane[PAGE_LINES];
	uint32_t all = 0;

	for (size_t i = 0; i < count; i++)
		all |= codes[i];

	uint32_t planes = all ? (bits(all) + 7) / 8 : 0;

	put_uint(out, planes);
	for (uint32_t p = 0; p < planes; p++) {
		for (size_t i = 0; i < count; i++)
			plane[i] = (char)(codes[i] >> (8 * p));
		pack_put(out, (struct slice){ plane, count });
	}
}

void column_encode(struct buf *out, const uint32_t *values, size_t count, enum coding coding)
{
	uint32_t codes[PAGE_LINES];
	uint32_t base = UINT32_MAX;

	memcpy(codes, values, count * sizeof(*codes));

	uint32_t scale = coding == CODING_DELTA ? scale_down(codes, count) : 1;

	for (size_t i = 0; i < count; i++)
		base = MIN(base, codes[i]);
	if (coding == CODING_DELTA && !deltas_are_smaller(codes, count, base))
		coding = CODING_PLAIN;
	if (coding == CODING_PLAIN) {
		for (size_t i = 0; i < count; i++)
			codes[i] -= base;
	} else if (coding == CODING_DELTA) {
		base = codes[0];
		for (size_t i = count - 1; i; i--)
			codes[i] = fold_sign(codes[i] - codes[i - 1]);
		codes[0] = 0;
	} else {
		base = codes[0];
		to_id_codes(codes, count, base);
	}
	put_uint(out, coding);
	put_uint(out, base);
	put_uint(out, scale);
	put_planes(out, codes, count);
}

static bool get_planes(struct wire *in, uint32_t *restrict codes, size_t count, struct buf *scratch)
{
	uint64_t planes = get_uint(in);

	if (planes > 4)
		return false;
	memset(codes, 0, count * sizeof(*codes));
	for (uint32_t p = 0; p < planes; p++) {
		scratch->len = 0;
		pack_get(in, scratch);
		if (scratch->len != count)
			return false;

		const uint8_t *restrict plane = (const uint8_t *)scratch->at;

		for (size_t i = 0; i < count; i++)
			codes[i] |= (uint32_t)plane[i] << (8 * p);
	}
	return !in->bad;
}

bool column_decode(struct slice in, uint32_t *values, size_t count, struct buf *scratch)
{
	struct wire w = { in };
	uint64_t coding = get_uint(&w);
	uint32_t base = (uint32_t)get_uint(&w);
	uint32_t scale = (uint32_t)get_uint(&w);

	if (coding > CODING_IDS || !get_planes(&w, values, count, scratch))
		return false;
	if (coding == CODING_PLAIN)
		for (size_t i = 0; i < count; i++)
			values[i] += base;
	else if (coding == CODING_DELTA)
		for (size_t i = 0; i < count; i++)
			values[i] = base += values[i] >> 1 ^ (0 - (values[i] & 1));
	else
		from_id_codes(values, count, base);
	if (scale != 1)
		for (size_t i = 0; i < count; i++)
			values[i] *= scale;
	return true;
}

#include "db/column.h"

#include <endian.h>

#include "base/vectorised.h"
#include "base/wire.h"
#include "db/segment.h"

#ifdef HAVE_AVX2_PATH
#include <immintrin.h>
#endif

enum { CODED_DELTAS = 1, CODED_RUNS = 2, PACKED_BYTES = 4 * PAGE_LINES + 8 };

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

static void unpack(const char *bytes, unsigned width, uint32_t *restrict values, size_t count)
{
	uint32_t mask = (uint32_t)(((uint64_t)1 << width) - 1);

#pragma GCC unroll 4
	for (size_t i = 0, bit = 0; i < count; i++, bit += width) {
		uint64_t word;

		memcpy(&word, bytes + bit / 8, sizeof(word));
		values[i] = (uint32_t)(le64toh(word) >> bit % 8) & mask;
	}
}

#ifdef HAVE_AVX2_PATH
enum { WIDEST_IN_A_LANE = 25 };

/* Each half of a vector loads the bytes of four values, and each lane picks and shifts its own. */
AVX2 static void unpack_avx2(const char *bytes, unsigned width, uint32_t *values, size_t count)
{
	unsigned half = 4 * width / 8;
	__m256i bits = _mm256_mullo_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7),
					  _mm256_set1_epi32((int)width));

	bits = _mm256_sub_epi32(
		bits, _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi32((int)half * 8)));

	__m256i picks = _mm256_add_epi32(
		_mm256_mullo_epi32(_mm256_srli_epi32(bits, 3), _mm256_set1_epi32(0x01010101)),
		_mm256_set1_epi32(0x03020100));
	__m256i shifts = bits & _mm256_set1_epi32(7);
	__m256i mask = _mm256_set1_epi32((1 << width) - 1);

	for (size_t done = 0; done < count; done += 8, bytes += width) {
		__m256i x = _mm256_loadu2_m128i((const void *)(bytes + half), (const void *)bytes);

		x = _mm256_srlv_epi32(_mm256_shuffle_epi8(x, picks), shifts) & mask;
		_mm256_storeu_si256((void *)(values + done), x);
	}
}
#endif

/* Reads up to TEXT_SLACK bytes past the input, and writes up to COLUMN_SLACK past the values. */
static void get_packed(struct wire *in, uint32_t *values, size_t count)
{
	uint64_t width = get_uint(in);
	struct slice bytes = get_bytes(in, width <= 32 ? (count * width + 7) / 8 : SIZE_MAX);

	if (in->bad)
		return;
#ifdef HAVE_AVX2_PATH
	if (width <= WIDEST_IN_A_LANE && __builtin_cpu_supports("avx2")) {
		unpack_avx2(bytes.ptr, (unsigned)width, values, count);
		return;
	}
#endif
	unpack(bytes.ptr, (unsigned)width, values, count);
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

struct scaling {
	uint32_t base, scale;
	bool deltas;
};

static inline uint32_t unfold_sign(uint32_t code)
{
	return code >> 1 ^ (0 - (code & 1));
}

/* A row of equal steps. */
struct run {
	uint32_t first, step;
	size_t length;
};

struct runs {
	uint32_t codes[PAGE_LINES + COLUMN_SLACK];
	uint32_t extra[PAGE_LINES + COLUMN_SLACK];
	size_t count;
	uint32_t last; /* value */
};

static inline bool runs_open(struct runs *runs, struct wire *in, size_t values, struct scaling s)
{
	runs->count = get_uint(in);
	runs->last = s.base * s.scale;
	if (runs->count > values)
		return false;
	get_packed(in, runs->codes, runs->count);
	get_packed(in, runs->extra, runs->count);
	return !in->bad;
}

/* `r` rises by one from 0. */
static inline struct run run_next(struct runs *runs, size_t r, struct scaling s)
{
	if (!s.deltas)
		return (struct run){ (runs->codes[r] + s.base) * s.scale, 0,
				     (size_t)runs->extra[r] + 1 };

	uint32_t step = unfold_sign(runs->codes[r]) * s.scale;
	struct run run = { runs->last + step, step, (size_t)runs->extra[r] + 1 };

	runs->last = run.first + step * runs->extra[r];
	return run;
}

/* Writes COLUMN_SLACK values at a time, as most runs are short. */
VECTORISED static bool get_runs(struct wire *in, uint32_t *restrict values, size_t count,
				struct scaling s)
{
	typedef uint32_t some __attribute__((vector_size(4 * COLUMN_SLACK), aligned(4), may_alias));
	const some counting = { 0, 1, 2, 3, 4, 5, 6, 7 };
	struct runs runs;
	size_t done = 0;

	if (!runs_open(&runs, in, count, s))
		return false;
	for (size_t r = 0; r < runs.count; r++) {
		struct run run = run_next(&runs, r, s);
		some next = counting * run.step + run.first;
		size_t end = done + run.length;

		if (end > count)
			return false;
		*(some *)(values + done) = next;
		while ((done += COLUMN_SLACK) < end)
			*(some *)(values + done) = next += run.step * COLUMN_SLACK;
		done = end;
	}
	return done == count;
}

VECTORISED static void restore(uint32_t *values, size_t count, struct scaling s)
{
	if (s.deltas) {
		for (size_t i = 0; i < count; i++)
			values[i] = unfold_sign(values[i]);
#pragma GCC unroll 8
		for (uint32_t i = 0, sum = 0; i < count; i++)
			values[i] = sum += values[i];
	}
	for (size_t i = 0; i < count; i++)
		values[i] = (values[i] + s.base) * s.scale;
}

/* Gives the form. */
static uint64_t get_scaling(struct wire *in, struct scaling *s)
{
	uint64_t form = get_uint(in);

	s->deltas = form & CODED_DELTAS;
	s->base = (uint32_t)get_uint(in);
	s->scale = (uint32_t)get_uint(in);
	return form;
}

bool column_decode(struct slice in, uint32_t *values, size_t count)
{
	struct wire w = { in };
	struct scaling s;

	if (get_scaling(&w, &s) & CODED_RUNS)
		return get_runs(&w, values, count, s) && !w.bad;
	get_packed(&w, values, count);
	if (!w.bad)
		restore(values, count, s);
	return !w.bad;
}

static void set_bits(uint64_t *bits, size_t start, size_t end)
{
	for (size_t w = start / 64; w * 64 < end; w++)
		bits[w] |= (w * 64 < start ? UINT64_MAX << start % 64 : UINT64_MAX) &
			   (end - w * 64 < 64 ? ~(UINT64_MAX << end % 64) : UINT64_MAX);
}

static bool match_run(struct run run, size_t start, struct value_marks marks, uint64_t *bits)
{
	enum { LONG_RUN = 8 };

	if (run.first >= marks.count)
		return false;
	if (!run.step || run.length == 1) {
		if (marks.at[run.first])
			set_bits(bits, start, start + run.length);
		return true;
	}
	if (run.step == 1 && run.length >= LONG_RUN && run.length <= marks.count - run.first &&
	    !memchr(marks.at + run.first, 1, run.length))
		return true;
	for (size_t i = start; i < start + run.length; i++, run.first += run.step) {
		if (run.first >= marks.count)
			return false;
		bits[i / 64] |= (uint64_t)marks.at[run.first] << i % 64;
	}
	return true;
}

static bool match_runs(struct wire *in, size_t count, struct scaling s, struct value_marks marks,
		       uint64_t *bits)
{
	struct runs runs;
	size_t done = 0;

	if (!runs_open(&runs, in, count, s))
		return false;
	for (size_t r = 0; r < runs.count; r++) {
		struct run run = run_next(&runs, r, s);

		if (run.length > count - done || !match_run(run, done, marks, bits))
			return false;
		done += run.length;
	}
	return done == count;
}

VECTORISED static bool match_values(const uint32_t *values, size_t count, struct value_marks marks,
				    uint64_t *bits)
{
	uint32_t most = 0;

	for (size_t i = 0; i < count; i++)
		most = MAX(most, values[i]);
	for (size_t start = 0; start < count && most < marks.count; start += 64) {
		uint64_t word = 0;

#pragma GCC unroll 8
		for (size_t i = MIN(start + 64, count); i-- > start;)
			word = word * 2 + marks.at[values[i]];
		bits[start / 64] |= word;
	}
	return most < marks.count;
}

bool column_match(struct slice in, size_t count, struct value_marks marks, uint64_t *bits)
{
	uint32_t values[PAGE_LINES + COLUMN_SLACK];
	struct wire w = { in };
	struct scaling s;

	if (get_scaling(&w, &s) & CODED_RUNS)
		return match_runs(&w, count, s, marks, bits);
	return column_decode(in, values, count) && match_values(values, count, marks, bits);
}

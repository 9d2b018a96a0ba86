#include "db/codec/column.h"

#include <endian.h>

#include "base/vectorised.h"
#include "db/codec/limits.h"
#include "db/codec/predicted.h"

#ifdef HAVE_AVX2_PATH
#include <immintrin.h>
#endif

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

/*
 * Gets some of `count` values, from a multiple of 8. Reads up to TEXT_SLACK bytes past the input,
 * and writes up to COLUMN_SLACK past the values.
 */
static void get_packed(struct wire *in, uint32_t *values, size_t count, struct range part)
{
	uint64_t width = get_uint(in);
	struct slice bytes = get_bytes(in, width <= 32 ? (count * width + 7) / 8 : SIZE_MAX);

	if (in->bad)
		return;
	bytes.ptr += part.start / 8 * width;
#ifdef HAVE_AVX2_PATH
	if (width <= WIDEST_IN_A_LANE && __builtin_cpu_supports("avx2")) {
		unpack_avx2(bytes.ptr, (unsigned)width, values + part.start, part.end - part.start);
		return;
	}
#endif
	unpack(bytes.ptr, (unsigned)width, values + part.start, part.end - part.start);
}

#define INLINE static inline __attribute__((always_inline))

struct scaling {
	uint32_t base, scale;
	bool deltas, predicted;
};

/* Gives whether the page has runs. */
static bool get_form(struct wire *in, struct scaling *s)
{
	uint64_t form = get_uint(in);

	s->deltas = form & CODED_DELTAS;
	s->predicted = form & CODED_PREDICTED;
	s->base = (uint32_t)get_uint(in);
	s->scale = (uint32_t)get_uint(in);
	return form & CODED_RUNS;
}

INLINE uint32_t unfold_sign(uint32_t code)
{
	return code >> 1 ^ (0 - (code & 1));
}

/* A row of equal steps. */
struct code_run {
	uint32_t first, step;
	size_t start, end; /* in the page */
};

struct runs {
	uint32_t codes[PAGE_LINES + COLUMN_SLACK];
	uint32_t extra[PAGE_LINES + COLUMN_SLACK];
};

/* Apart from the lists, so that it stays in registers. */
struct run_cursor {
	size_t next, count;
	size_t done;   /* values */
	uint32_t last; /* of them */
};

/* Passes over runs before a value, in groups, which takes sums and no branch for each. */
INLINE void skip_runs(const struct runs *runs, struct run_cursor *c, size_t until, struct scaling s)
{
	enum { GROUP = 16 };

	for (; c->next + GROUP <= c->count && c->done + GROUP <= until; c->next += GROUP) {
		uint32_t length = 0;
		uint32_t rise = 0;

#pragma GCC unroll 1
		for (size_t r = c->next; r < c->next + GROUP; r++) {
			length += runs->extra[r] + 1;
			rise += unfold_sign(runs->codes[r]) * (runs->extra[r] + 1);
		}
		if (c->done + length > until)
			break;
		c->done += length;
		c->last += rise * s.scale;
	}
}

/* At damage, the cursor has no runs. */
INLINE struct run_cursor runs_open(struct runs *runs, struct wire *in, struct page_part part,
				   struct scaling s)
{
	struct run_cursor c = { .count = get_uint(in), .last = s.base * s.scale };

	if (c.count > part.count)
		return (struct run_cursor){ 0 };
	get_packed(in, runs->codes, c.count, (struct range){ 0, (uint32_t)c.count });
	get_packed(in, runs->extra, c.count, (struct range){ 0, (uint32_t)c.count });
	if (in->bad)
		return (struct run_cursor){ 0 };
	skip_runs(runs, &c, part.wanted.start, s);
	return c;
}

INLINE struct code_run run_next(const struct runs *runs, struct run_cursor *c, struct scaling s)
{
	uint32_t code = runs->codes[c->next];
	uint32_t extra = runs->extra[c->next++];
	uint32_t step = s.deltas ? unfold_sign(code) * s.scale : 0;
	struct code_run run = { s.deltas ? c->last + step : (code + s.base) * s.scale, step,
				c->done, c->done + extra + 1 };

	c->last = run.first + step * extra;
	c->done = run.end;
	return run;
}

/* The part of a run within `wanted`, which it meets. */
INLINE struct code_run run_within(struct code_run run, struct range wanted)
{
	size_t start = MAX(run.start, wanted.start);

	return (struct code_run){ run.first + run.step * (uint32_t)(start - run.start), run.step,
				  start, MIN(run.end, wanted.end) };
}

/* Whether the runs reached the end of the part, and ended with the page or not at all. */
INLINE bool runs_sufficed(struct run_cursor c, struct page_part part)
{
	return c.done >= part.wanted.end &&
	       (c.next == c.count ? c.done == part.count : c.done < part.count);
}

/* Writes COLUMN_SLACK values at a time, as most runs are short. */
VECTORISED static bool get_runs(struct wire *in, uint32_t *restrict values, struct page_part part,
				struct scaling s)
{
	typedef uint32_t some __attribute__((vector_size(4 * COLUMN_SLACK), aligned(4), may_alias));
	const some counting = { 0, 1, 2, 3, 4, 5, 6, 7 };
	struct runs runs;
	struct run_cursor c = runs_open(&runs, in, part, s);

	while (c.next < c.count && c.done < part.wanted.end) {
		struct code_run run = run_next(&runs, &c, s);

		if (run.end <= part.wanted.start)
			continue;
		run = run_within(run, part.wanted);

		some next = counting * run.step + run.first;

		*(some *)(values + run.start) = next;
		while ((run.start += COLUMN_SLACK) < run.end)
			*(some *)(values + run.start) = next += run.step * COLUMN_SLACK;
	}
	return runs_sufficed(c, part);
}

INLINE bool get_predicted(struct slice in, uint32_t *values, struct range wanted, uint32_t scale)
{
	uint64_t wide[PAGE_LINES];

	if (!predicted_get(in, wide, wanted.end))
		return false;
	for (size_t i = wanted.start; i < wanted.end; i++)
		values[i] = (uint32_t)wide[i] * scale;
	return true;
}

VECTORISED static bool get_plain(struct wire *in, uint32_t *values, struct page_part part,
				 struct scaling s)
{
	size_t start = part.wanted.start;
	size_t end = part.wanted.end;

	if (s.predicted)
		return get_predicted(in->in, values, part.wanted, s.scale);
	get_packed(in, values, part.count,
		   (struct range){ s.deltas ? 0 : part.wanted.start & ~7U, part.wanted.end });
	if (in->bad)
		return false;
	if (s.deltas) {
		uint32_t sum = 0;

		for (size_t i = 0; i < start; i++)
			/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): start <= end */
			sum += unfold_sign(values[i]);
		for (size_t i = start; i < end; i++)
			values[i] = unfold_sign(values[i]);
#pragma GCC unroll 8
		for (size_t i = start; i < end; i++)
			values[i] = sum += values[i];
	}
	for (size_t i = start; i < end; i++)
		values[i] = (values[i] + s.base) * s.scale;
	return true;
}

bool column_decode(struct slice in, uint32_t *values, struct page_part part)
{
	struct wire w = { in };
	struct scaling s;

	return get_form(&w, &s) ? get_runs(&w, values, part, s) : get_plain(&w, values, part, s);
}

INLINE void set_bits(uint64_t *bits, size_t start, size_t end)
{
	for (size_t w = start / 64; w * 64 < end; w++)
		bits[w] |= (w * 64 < start ? UINT64_MAX << start % 64 : UINT64_MAX) &
			   (end - w * 64 < 64 ? ~(UINT64_MAX << end % 64) : UINT64_MAX);
}

INLINE bool match_run(struct code_run run, struct value_marks marks, uint64_t *bits)
{
	enum { LONG_RUN = 8 };
	size_t length = run.end - run.start;

	if (run.first >= marks.count)
		return false;
	if (!run.step || length == 1) {
		if (marks.at[run.first])
			set_bits(bits, run.start, run.end);
		return true;
	}
	if (run.step == 1 && length >= LONG_RUN && length <= marks.count - run.first &&
	    !memchr(marks.at + run.first, 1, length))
		return true;
	for (size_t i = run.start; i < run.end; i++, run.first += run.step) {
		if (run.first >= marks.count)
			return false;
		bits[i / 64] |= (uint64_t)marks.at[run.first] << i % 64;
	}
	return true;
}

VECTORISED static bool match_runs(struct wire *in, struct page_part part, struct scaling s,
				  struct value_marks marks, uint64_t *bits)
{
	struct runs runs;
	struct run_cursor c = runs_open(&runs, in, part, s);

	while (c.next < c.count && c.done < part.wanted.end) {
		struct code_run run = run_next(&runs, &c, s);

		if (run.end > part.count || !match_run(run, marks, bits))
			return false;
	}
	return runs_sufficed(c, part);
}

VECTORISED static bool match_values(const uint32_t *values, struct range wanted,
				    struct value_marks marks, uint64_t *bits)
{
	uint32_t most = 0;

	for (size_t i = wanted.start; i < wanted.end; i++)
		most = MAX(most, values[i]);
	for (size_t start = wanted.start, end; start < wanted.end && most < marks.count;
	     start = end) {
		uint64_t word = 0;

		end = MIN((start / 64 + 1) * 64, wanted.end);
#pragma GCC unroll 8
		for (size_t i = end; i-- > start;)
			word = word * 2 + marks.at[values[i]];
		bits[start / 64] |= word << start % 64;
	}
	return most < marks.count;
}

bool column_match(struct slice in, struct page_part part, struct value_marks marks, uint64_t *bits)
{
	uint32_t values[PAGE_LINES + COLUMN_SLACK];
	struct wire w = { in };
	struct scaling s;

	if (get_form(&w, &s))
		return match_runs(&w, part, s, marks, bits);
	return get_plain(&w, values, part, s) && match_values(values, part.wanted, marks, bits);
}

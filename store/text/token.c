#include "text/token.h"

#include "base/vectorised.h"
#include "text/unicode.h"

#ifdef HAVE_AVX2_PATH
#include <immintrin.h>
#endif

/* Bytes that the vector path takes at once, one for each bit of a mask. */
#define CHUNK ((size_t)64)

void tokens_release(struct tokens *t)
{
	buf_release(&t->folded);
	vec_release(&t->edges);
	vec_release(&t->line_ends);
}

static void tokens_begin(struct tokens *t)
{
	t->folded.len = t->edges.len = t->line_ends.len = 0;
}

/* Starts or ends a token at `offset` if needed. An odd number of edges means that one is open. */
static void mark(struct tokens *t, size_t offset, bool in_token)
{
	if (in_token != (t->edges.len & 1))
		vec_push(&t->edges, (uint32_t)offset);
}

static void tokens_finish(struct tokens *t)
{
	mark(t, t->folded.len, false);
	memset(buf_room(&t->folded, TOKEN_PADDING), 0, TOKEN_PADDING);
}

static void take_special(struct tokens *t, struct slice *text)
{
	while (text->len && !is_plain(*text->ptr)) {
		size_t offset = t->folded.len;

		mark(t, offset, char_fold(&t->folded, text) != CHAR_OTHER);
	}
}

/* Takes up to CHUNK bytes, as long as they are plain. */
static void take_plain(struct tokens *t, struct slice *text)
{
	vec_reserve(&t->edges, CHUNK + 1);

	char *out = buf_room(&t->folded, CHUNK);
	uint32_t *edges = t->edges.at;
	size_t count = t->edges.len;
	size_t base = t->folded.len;
	struct slice in = slice_head(*text, CHUNK);
	size_t n = 0;

	for (; n < in.len && is_plain(in.ptr[n]); n++) {
		char c = in.ptr[n];

		out[n] = to_lower(c);
		edges[count] = (uint32_t)(base + n);
		count += is_word(c) != (count & 1);
		if (c == '\n')
			vec_push(&t->line_ends, (uint32_t)(count / 2));
	}
	t->edges.len = count;
	t->folded.len += n;
	*text = slice_from(*text, n);
}

static void take_rest(struct tokens *t, struct slice text)
{
	while (text.len) {
		take_plain(t, &text);
		take_special(t, &text);
	}
	tokens_finish(t);
}

void tokenize_portable(struct tokens *t, struct slice text)
{
	tokens_begin(t);
	take_rest(t, text);
}

#ifdef HAVE_AVX2_PATH
/* One bit for each byte of a chunk. */
struct masks {
	uint64_t word, line_end, special;
};

AVX2 static inline __m256i in_range(__m256i bytes, char low, char high)
{
	__m256i moved = _mm256_add_epi8(bytes, _mm256_set1_epi8((char)(0x80 - low)));

	return _mm256_cmpgt_epi8(_mm256_set1_epi8((char)(0x81 + high - low)), moved);
}

AVX2 static inline __m256i equal_to(__m256i bytes, char c)
{
	return _mm256_cmpeq_epi8(bytes, _mm256_set1_epi8(c));
}

AVX2 static inline uint64_t bits_of(__m256i bytes)
{
	return (uint32_t)_mm256_movemask_epi8(bytes);
}

/* Copies half a chunk in lower case and adds its bits to the masks. */
AVX2 static inline void classify(struct masks *m, char *out, const char *in, unsigned offset)
{
	__m256i bytes = _mm256_loadu_si256((const void *)(in + offset));
	__m256i lower = bytes | (in_range(bytes, 'A', 'Z') & _mm256_set1_epi8(0x20));
	__m256i word = in_range(lower, 'a', 'z') | in_range(bytes, '0', '9') | equal_to(bytes, '_');

	_mm256_storeu_si256((void *)(out + offset), lower);
	m->word |= bits_of(word) << offset;
	m->line_end |= bits_of(equal_to(bytes, '\n')) << offset;
	m->special |= bits_of(bytes | equal_to(bytes, ESCAPE_BYTE)) << offset;
}

/* Writes in groups of eight, past the last edge, since a branch for each would cost more. */
AVX2 static inline void add_edges(struct tokens *t, uint64_t edges)
{
	vec_reserve(&t->edges, CHUNK);

	uint32_t *out = t->edges.at + t->edges.len;
	uint32_t base = (uint32_t)t->folded.len;

	t->edges.len += (size_t)__builtin_popcountll(edges);
	for (; edges; out += 8) {
#pragma GCC unroll 8
		for (int i = 0; i < 8; i++) {
			/* volatile: gathering these into a vector store is slower. */
			((volatile uint32_t *)out)[i] = base + (uint32_t)_tzcnt_u64(edges);
			edges = _blsr_u64(edges);
		}
	}
}

/* As take_plain(), for text of at least CHUNK bytes. Returns how many it took. */
AVX2 static inline size_t take_chunk(struct tokens *t, const char *in)
{
	char *out = buf_room(&t->folded, CHUNK);
	struct masks m = { 0 };
	uint64_t plain = UINT64_MAX;
	size_t taken = CHUNK;

	classify(&m, out, in, 0);
	classify(&m, out, in, CHUNK / 2);
	if (__builtin_expect(m.special != 0, 0)) {
		taken = _tzcnt_u64(m.special);
		plain = (UINT64_C(1) << taken) - 1;
	}

	uint64_t edges = (m.word ^ (m.word << 1 | (t->edges.len & 1))) & plain;

	for (uint64_t ends = m.line_end & plain; ends; ends = _blsr_u64(ends)) {
		size_t before = (size_t)__builtin_popcountll(edges & _blsmsk_u64(ends));

		vec_push(&t->line_ends, (uint32_t)((t->edges.len + before) / 2));
	}
	add_edges(t, edges);
	t->folded.len += taken;
	return taken;
}

AVX2 static struct slice take_chunks(struct tokens *t, struct slice text)
{
	while (text.len >= CHUNK) {
		size_t taken = take_chunk(t, text.ptr);

		text = slice_from(text, taken);
		if (taken < CHUNK)
			take_special(t, &text);
	}
	return text;
}
#endif

void tokenize(struct tokens *t, struct slice text)
{
	tokens_begin(t);
#ifdef HAVE_AVX2_PATH
	if (cpu_has_avx2())
		text = take_chunks(t, text);
#endif
	take_rest(t, text);
}

/* Eight plain bytes in lower case. */
static uint64_t lower_word(uint64_t word)
{
	uint64_t capitals = (word + EACH_BYTE(0x80 - 'A')) & ~(word + EACH_BYTE(0x7f - 'Z'));

	return word | (capitals & EACH_BYTE(0x80)) >> 2;
}

void text_fold(struct buf *out, struct slice text)
{
	while (text.len) {
		char *to = buf_room(out, text.len);
		size_t n = 0;

		for (; n + 8 <= text.len && word_is_plain(load_word(text.ptr + n)); n += 8) {
			uint64_t word = lower_word(load_word(text.ptr + n));

			memcpy(to + n, &word, sizeof(word));
		}
		for (; n < text.len && is_plain(text.ptr[n]); n++)
			to[n] = to_lower(text.ptr[n]);
		out->len += n;
		text = slice_from(text, n);
		while (text.len && !is_plain(*text.ptr))
			char_fold(out, &text);
	}
}

bool token_is_unicode_word(struct slice token)
{
	size_t digits = 0;

	if (!token.len || char_take(&token) != CHAR_LETTER)
		return false;
	while (token.len && digits <= WORD_DIGITS)
		digits += char_take(&token) == CHAR_DIGIT;
	return digits <= WORD_DIGITS;
}

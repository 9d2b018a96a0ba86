/*
 * Text is searched as it lies while its bytes are plain. The scan also stops at any other byte;
 * that one line is then folded and scanned again.
 */
#include "text/match.h"

#include "base/vectorised.h"
#include "text/token.h"
#include "text/unicode.h"

#ifdef HAVE_AVX2_PATH
#include <immintrin.h>
#endif

enum needle_form { RAW, FOLDED };

/* A byte of the needle. Text agrees with it if `(text | case_bit) == byte`. */
struct probe {
	char byte, case_bit;
};

struct matcher {
	struct buf needle; /* folded */
	struct buf cased;  /* if it has one, plain text must have exactly this */
	struct buf line;   /* the last line that was folded */
	struct probe first, last;
	enum match_kind kind;
	bool plain;      /* otherwise no plain text holds the needle */
	bool impossible; /* no line does */
	bool vector;
};

static struct probe probe_for(char byte)
{
	return (struct probe){ byte, is_letter(byte) ? 0x20 : 0 };
}

struct matcher *matcher_new_portable(struct slice needle, enum match_kind kind)
{
	struct matcher *m = NEW(struct matcher);

	text_fold(&m->needle, needle);
	m->kind = kind;
	m->impossible = !m->needle.len || slice_has(needle, '\n');
	if (m->impossible)
		return m;
	m->first = probe_for(m->needle.at[0]);
	m->last = probe_for(*vec_last(&m->needle));
	m->plain = true;
	vec_each(c, &m->needle)
		m->plain = m->plain && is_plain(*c);
	return m;
}

struct matcher *matcher_new(struct slice needle, enum match_kind kind)
{
	struct matcher *m = matcher_new_portable(needle, kind);

#ifdef HAVE_AVX2_PATH
	m->vector = cpu_has_avx2();
#endif
	return m;
}

void matcher_require_case(struct matcher *m, struct slice cased)
{
	buf_set(&m->cased, cased);
}

void matcher_free(struct matcher *m)
{
	if (!m)
		return;
	buf_release(&m->needle);
	buf_release(&m->cased);
	buf_release(&m->line);
	free(m);
}

/* A byte that is not plain counts as no separator here: the scan will reach it and decide. */
static bool matches_raw(const struct matcher *m, struct slice text, size_t at)
{
	size_t end = at + m->needle.len;

	if (!m->plain || (m->kind != MATCH_SUBSTRING && at && is_word(text.ptr[at - 1])))
		return false;
	if (m->kind == MATCH_TOKEN && end < text.len &&
	    (is_word(text.ptr[end]) || !is_plain(text.ptr[end])))
		return false;
	if (m->cased.len)
		return !memcmp(text.ptr + at, m->cased.at, m->cased.len);
	for (size_t i = 0; i < m->needle.len; i++)
		if (to_lower(text.ptr[at + i]) != m->needle.at[i])
			return false;
	return true;
}

static bool in_token(struct slice text, size_t i)
{
	if (is_plain(text.ptr[i]))
		return is_word(text.ptr[i]);

	struct slice rest = slice_from(text, char_start(text, i));

	return char_take(&rest) != CHAR_OTHER;
}

static bool matches_folded(const struct matcher *m, struct slice text, size_t at)
{
	size_t end = at + m->needle.len;

	if (m->kind != MATCH_SUBSTRING && at && in_token(text, at - 1))
		return false;
	if (m->kind == MATCH_TOKEN && end < text.len && in_token(text, end))
		return false;
	return !memcmp(text.ptr + at, m->needle.at, m->needle.len) && char_start(text, at) == at &&
	       (end == text.len || char_start(text, end) == end);
}

/* Whether the scan ends at a byte where there is room for the needle. */
static bool stops_at(const struct matcher *m, struct slice text, size_t at, enum needle_form form)
{
	if (form == FOLDED)
		return matches_folded(m, text, at);
	return !is_plain(text.ptr[at]) || matches_raw(m, text, at);
}

/*
 * Each scan looks at the first `starts` places, where there is room for the needle, and returns
 * the first where stops_at() holds, or `starts`.
 */
static size_t scan_bytes(const struct matcher *m, struct slice text, size_t at, size_t starts,
			 enum needle_form form)
{
	for (; at < starts; at++) {
		bool likely = (text.ptr[at] | m->first.case_bit) == m->first.byte ||
			      (form == RAW && !is_plain(text.ptr[at]));

		if (likely && stops_at(m, text, at, form))
			break;
	}
	return at;
}

static uint64_t differences(uint64_t word, struct probe p)
{
	return (word | EACH_BYTE(p.case_bit)) ^ EACH_BYTE(p.byte);
}

static size_t scan_words(const struct matcher *m, struct slice text, size_t starts,
			 enum needle_form form)
{
	size_t at = 0;

	for (; at + 8 <= starts; at += 8) {
		uint64_t head = load_word(text.ptr + at);
		uint64_t tail = load_word(text.ptr + at + m->needle.len - 1);

		if (word_has_zero(differences(head, m->first) | differences(tail, m->last)) ||
		    (form == RAW && !word_is_plain(head))) {
			size_t stop = scan_bytes(m, text, at, at + 8, form);

			if (stop < at + 8)
				return stop;
		}
	}
	return scan_bytes(m, text, at, starts, form);
}

#ifdef HAVE_AVX2_PATH
#define VECTOR ((size_t)32)

AVX2 static inline __m256i agree(__m256i bytes, struct probe p)
{
	return _mm256_cmpeq_epi8(bytes | _mm256_set1_epi8(p.case_bit), _mm256_set1_epi8(p.byte));
}

/* Moves `at` to the next vector with candidates, or to `final`, and returns their bits. */
AVX2 static inline uint32_t next_candidates(const struct matcher *m, const char *text, size_t *at,
					    size_t final, enum needle_form form)
{
	__m256i raw = _mm256_set1_epi8(form == RAW ? -1 : 0);
	const char *tails = text + m->needle.len - 1;

	for (size_t i = MIN(*at, final);; i = MIN(i + VECTOR, final)) {
		__m256i head = _mm256_loadu_si256((const void *)(text + i));
		__m256i tail = _mm256_loadu_si256((const void *)(tails + i));
		__m256i special = head | _mm256_cmpeq_epi8(head, _mm256_set1_epi8(ESCAPE_BYTE));
		uint32_t bits = (uint32_t)_mm256_movemask_epi8(
			(agree(head, m->first) & agree(tail, m->last)) | (special & raw));

		if (bits || i == final) {
			*at = i;
			return bits;
		}
	}
}

/* Needs VECTOR starts or more: the final vector overlaps the one before it. */
AVX2 static size_t scan_vectors(const struct matcher *m, struct slice text, size_t starts,
				enum needle_form form)
{
	for (size_t at = 0; at < starts; at += VECTOR) {
		uint32_t bits = next_candidates(m, text.ptr, &at, starts - VECTOR, form);

		for (; bits; bits = _blsr_u32(bits))
			if (stops_at(m, text, at + _tzcnt_u32(bits), form))
				return at + _tzcnt_u32(bits);
	}
	return starts;
}
#endif

static size_t scan_starts(const struct matcher *m, struct slice text, size_t starts,
			  enum needle_form form)
{
#ifdef HAVE_AVX2_PATH
	if (m->vector && starts >= VECTOR)
		return scan_vectors(m, text, starts, form);
#endif
	return scan_words(m, text, starts, form);
}

/* The first match or, in raw text, an earlier byte that is not plain. text.len if neither. */
static size_t scan(const struct matcher *m, struct slice text, enum needle_form form)
{
	size_t starts = text.len >= m->needle.len ? text.len - m->needle.len + 1 : 0;
	size_t at = scan_starts(m, text, starts, form);

	if (at < starts)
		return at;
	if (form == FOLDED)
		return text.len;
	while (at < text.len && is_plain(text.ptr[at]))
		at++;
	return at;
}

static struct slice line_around(struct slice lines, size_t at)
{
	const char *before = memrchr(lines.ptr, '\n', at);
	const char *after = memchr(lines.ptr + at, '\n', lines.len - at);

	return slice_between(before ? before + 1 : lines.ptr, after ? after : slice_end(lines));
}

const char *matcher_find(struct matcher *m, struct slice lines)
{
	while (lines.len && !m->impossible) {
		size_t at = scan(m, lines, RAW);

		if (at == lines.len)
			break;
		if (is_plain(lines.ptr[at]))
			return lines.ptr + at;

		struct slice line = line_around(lines, at);

		m->line.len = 0;
		text_fold(&m->line, line);
		if (scan(m, buf_slice(&m->line), FOLDED) < m->line.len)
			return line.ptr;
		lines = slice_between(slice_end(line), slice_end(lines));
	}
	return NULL;
}

bool matcher_test(struct matcher *m, struct slice line)
{
	return matcher_find(m, line) != NULL;
}

/*
 * store/base holds what every other folder builds on, and knows nothing of stores or formats. Text
 * passes between modules as a slice (this file), and is built up in a buffer (buf.h) or, if it may
 * outgrow memory, in a spool or sorter. wire.h encodes it for the store, and escape.h makes it safe
 * to print. A failure travels up as a `struct error` (error.h), and alloc.h frees what goes out of
 * scope. The other modules each stand alone: calendars and zones, host lists, decimals, a cache and
 * threads.
 *
 * A slice is borrowed bytes with a length. Logs hold NULs, so text is never NUL-terminated.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct slice {
	const char *ptr;
	size_t len;
};

#define S(literal) ((struct slice){ "" literal, sizeof(literal) - 1 })
/* The arguments of "%.*s". */
#define FMT(s) (int)(s).len, (s).ptr ? (s).ptr : ""

static inline struct slice slice_of(const char *text)
{
	return (struct slice){ text, strlen(text) };
}

static inline struct slice slice_between(const char *start, const char *end)
{
	return (struct slice){ start, (size_t)(end - start) };
}

static inline const char *slice_end(struct slice s)
{
	return s.len ? s.ptr + s.len : s.ptr;
}

/* The first n bytes, or all of them if there are fewer. */
static inline struct slice slice_head(struct slice s, size_t n)
{
	return (struct slice){ s.ptr, n < s.len ? n : s.len };
}

/* What follows the first n bytes. */
static inline struct slice slice_from(struct slice s, size_t n)
{
	return n < s.len ? (struct slice){ s.ptr + n, s.len - n }
			 : (struct slice){ slice_end(s), 0 };
}

static inline bool slice_eq(struct slice a, struct slice b)
{
	return a.len == b.len && (!a.len || !memcmp(a.ptr, b.ptr, a.len));
}

/* These two compare as many bytes as the affix has, so memcmp() is inlined for a literal. */
static inline bool slice_starts(struct slice s, struct slice prefix)
{
	return s.len >= prefix.len && (!prefix.len || !memcmp(s.ptr, prefix.ptr, prefix.len));
}

static inline bool slice_ends(struct slice s, struct slice suffix)
{
	return s.len >= suffix.len &&
	       (!suffix.len || !memcmp(s.ptr + s.len - suffix.len, suffix.ptr, suffix.len));
}

/* Steps over `prefix` if it is there. */
static inline bool slice_skip(struct slice *in, struct slice prefix)
{
	if (!slice_starts(*in, prefix))
		return false;
	*in = slice_from(*in, prefix.len);
	return true;
}

/* Takes `suffix` off if it is there. */
static inline bool slice_chop(struct slice *in, struct slice suffix)
{
	if (!slice_ends(*in, suffix))
		return false;
	in->len -= suffix.len;
	return true;
}

/* Steps over UTF-8's byte order mark (BOM), which Windows programs put at the start of a file. */
static inline bool slice_skip_bom(struct slice *in)
{
	return slice_skip(in, S("\xef\xbb\xbf"));
}

static inline struct slice without_bom(struct slice s)
{
	slice_skip_bom(&s);
	return s;
}

static inline bool slice_has(struct slice s, char byte)
{
	bool found = false;

	if (!__builtin_constant_p(s.len) || s.len > 16)
		return s.len && memchr(s.ptr, byte, s.len);
#pragma GCC unroll 16
	for (size_t i = 0; i < s.len; i++) /* a short literal needs no call */
		found |= s.ptr[i] == byte;
	return found;
}

/* Takes what precedes the first `separator`, or everything. Returns whether there was one. */
static inline bool slice_cut(struct slice *in, char separator, struct slice *head)
{
	const char *at = in->len ? memchr(in->ptr, separator, in->len) : NULL;

	*head = at ? slice_between(in->ptr, at) : *in;
	*in = slice_from(*in, head->len + 1);
	return at;
}

/* For loops over lines or fields: as slice_cut, but false once nothing is left. */
static inline bool slice_next(struct slice *in, char separator, struct slice *item)
{
	if (!in->len)
		return false;
	slice_cut(in, separator, item);
	return true;
}

static inline bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

/* The ASCII characters of a token. */
static inline bool is_word(char c)
{
	return is_letter(c) || is_digit(c) || c == '_';
}

static inline bool is_space(char c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

static inline char to_lower(char c)
{
	return (char)(c >= 'A' && c <= 'Z' ? c + 32 : c);
}

/* The value of a hexadecimal digit in either case, or -1. */
static inline int hex_value(char c)
{
	if (is_digit(c))
		return c - '0';
	return to_lower(c) >= 'a' && to_lower(c) <= 'f' ? to_lower(c) - 'a' + 10 : -1;
}

static inline struct slice slice_trim(struct slice s)
{
	while (s.len && is_space(s.ptr[0]))
		s = slice_from(s, 1);
	while (s.len && is_space(s.ptr[s.len - 1]))
		s.len--;
	return s;
}

/*
 * The slice_take functions remove something from the start of `in`. Those that return a slice
 * return an empty one if there is nothing of their kind.
 */

/* The first n bytes, or all of them if there are fewer. */
static inline struct slice slice_take(struct slice *in, size_t n)
{
	struct slice head = slice_head(*in, n);

	*in = slice_from(*in, n);
	return head;
}

static inline struct slice slice_take_digits(struct slice *in)
{
	size_t n = 0;

	while (n < in->len && is_digit(in->ptr[n]))
		n++;
	return slice_take(in, n);
}

static inline struct slice slice_take_space(struct slice *in)
{
	size_t n = 0;

	while (n < in->len && is_space(in->ptr[n]))
		n++;
	return slice_take(in, n);
}

static inline struct slice slice_take_until_space(struct slice *in)
{
	size_t n = 0;

	while (n < in->len && !is_space(in->ptr[n]))
		n++;
	return slice_take(in, n);
}

/* Skips white space, and takes what stands before the next white space. */
static inline struct slice slice_take_word(struct slice *in)
{
	slice_take_space(in);
	return slice_take_until_space(in);
}

/* Takes one or more decimal digits. Leaves `in` alone if there are none or they overflow. */
static inline bool slice_take_u64(struct slice *in, uint64_t *value)
{
	uint64_t sum = 0;
	size_t n = 0;

	/* Nineteen digits cannot overflow. */
	for (size_t safe = slice_head(*in, 19).len; n < safe && is_digit(in->ptr[n]); n++)
		sum = sum * 10 + (unsigned)(in->ptr[n] - '0');
	for (; n < in->len && is_digit(in->ptr[n]); n++)
		if (__builtin_mul_overflow(sum, 10, &sum) ||
		    __builtin_add_overflow(sum, in->ptr[n] - '0', &sum))
			return false;
	if (!n)
		return false;
	*value = sum;
	*in = slice_from(*in, n);
	return true;
}

/*
 * Takes a whole run of digits if it has from `shortest` to `longest` of them, which is at most 9.
 */
static inline bool slice_take_int(struct slice *in, size_t shortest, size_t longest, int *value)
{
	unsigned sum = 0;
	size_t n = 0;

	for (; n < in->len && is_digit(in->ptr[n]); n++)
		sum = sum * 10 + (unsigned)(in->ptr[n] - '0');
	if (n < shortest || n > longest)
		return false;
	*value = (int)sum;
	*in = slice_from(*in, n);
	return true;
}

/* Whether the whole slice is a decimal number. */
static inline bool slice_to_u64(struct slice s, uint64_t *value)
{
	return slice_take_u64(&s, value) && !s.len;
}

/* The same, for a caller that has no use for its value. */
static inline bool slice_is_u64(struct slice s)
{
	return slice_to_u64(s, &(uint64_t){ 0 });
}

int slice_compare(struct slice a, struct slice b);
size_t slice_common_prefix(struct slice a, struct slice b);
/* Equal but for ASCII case. */
bool slice_eq_nocase(struct slice a, struct slice b);
/* Whether the word is in a list such as "sum,mean", ignoring ASCII case. */
bool slice_is_among(struct slice word, struct slice list, char separator);
/* The first occurrence, or NULL. */
const char *slice_find(struct slice text, struct slice needle);
/* A NUL-terminated copy that the caller frees. */
char *slice_dup(struct slice s);
/* The same for one text after another. */
char *slice_concat(struct slice first, struct slice second);
/* XXH3. Stores hold these values, so the function is part of their format. */
uint64_t slice_hash(struct slice s, uint64_t seed);

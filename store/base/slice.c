#include "base/slice.h"

#include "base/alloc.h"
#include "base/simd.h"

int slice_compare(struct slice a, struct slice b)
{
	size_t n = MIN(a.len, b.len);
	int order = n ? memcmp(a.ptr, b.ptr, n) : 0;

	return order ? order : COMPARE(a.len, b.len);
}

size_t slice_common_prefix(struct slice a, struct slice b)
{
	size_t n = 0;

	while (n < a.len && n < b.len && a.ptr[n] == b.ptr[n])
		n++;
	return n;
}

bool slice_eq_nocase(struct slice a, struct slice b)
{
	if (a.len != b.len)
		return false;
	for (size_t i = 0; i < a.len; i++)
		if (to_lower(a.ptr[i]) != to_lower(b.ptr[i]))
			return false;
	return true;
}

bool slice_is_among(struct slice word, struct slice list, char separator)
{
	for (struct slice name; slice_next(&list, separator, &name);)
		if (slice_eq_nocase(name, word))
			return true;
	return false;
}

/* memmem() takes longer to prepare than a line takes to search for a needle's two ends. */
const char *slice_find(struct slice text, struct slice needle)
{
	enum { LONG_NEEDLE = 32 };
	size_t last = needle.len - 1;

	if (last >= LONG_NEEDLE || text.len < last + LANES)
		return text.len ? memmem(text.ptr, text.len, needle.ptr, needle.len) : NULL;
	for (const char *at = text.ptr, *end = slice_end(text) - last - LANES;;
	     at += MIN(end - at, LANES)) {
		unsigned hits =
			lanes_bits((lanes_at(at) == (unsigned char)*needle.ptr) &
				   (lanes_at(at + last) == (unsigned char)needle.ptr[last]));

		for (; hits; hits &= hits - 1)
			if (!memcmp(at + __builtin_ctz(hits), needle.ptr, last))
				return at + __builtin_ctz(hits);
		if (at == end)
			return NULL;
	}
}

char *slice_concat(struct slice first, struct slice second)
{
	char *copy = xmalloc(first.len + second.len + 1);

	if (first.len)
		memcpy(copy, first.ptr, first.len);
	if (second.len)
		memcpy(copy + first.len, second.ptr, second.len);
	copy[first.len + second.len] = '\0';
	return copy;
}

char *slice_dup(struct slice s)
{
	return slice_concat(s, S(""));
}

#include "base/slice.h"

#include "base/alloc.h"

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

const char *slice_find(struct slice text, struct slice needle)
{
	return text.len ? memmem(text.ptr, text.len, needle.ptr, needle.len) : NULL;
}

struct slice slice_trim(struct slice s)
{
	while (s.len && is_space(s.ptr[0]))
		s = slice_from(s, 1);
	while (s.len && is_space(s.ptr[s.len - 1]))
		s.len--;
	return s;
}

char *slice_dup(struct slice s)
{
	char *copy = xmalloc(s.len + 1);

	if (s.len)
		memcpy(copy, s.ptr, s.len);
	copy[s.len] = '\0';
	return copy;
}

#include "text/wordpiece/characters.h"

#include <utf8proc.h>

#include "base/alloc.h"

struct range {
	int32_t first, last;
};

/* As in HuggingFace, whose sixth range starts 256 characters into extension E. */
static const struct range ideographs[] = {
	{ 0x3400, 0x4dbf },   { 0x4e00, 0x9fff },   { 0xf900, 0xfaff },   { 0x20000, 0x2a6df },
	{ 0x2a700, 0x2b81f }, { 0x2b920, 0x2ceaf }, { 0x2f800, 0x2fa1f },
};

static bool in_ranges(int32_t code, const struct range *ranges, size_t count)
{
	size_t at = partition_point(i, count, ranges[i].last < code);

	return at < count && ranges[at].first <= code;
}

static utf8proc_category_t category_of(int32_t code)
{
	return utf8proc_category(code);
}

bool bert_is_space(int32_t code)
{
	if (code < 0xa0)
		return code == ' ' || (code >= '\t' && code <= '\r') || code == 0x85;

	utf8proc_category_t category = utf8proc_category(code);

	return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP;
}

bool bert_is_deleted(int32_t code)
{
	if (code == '\t' || code == '\n' || code == '\r')
		return false;

	utf8proc_category_t category = category_of(code);

	return code == 0xfffd || category == UTF8PROC_CATEGORY_CC ||
	       category == UTF8PROC_CATEGORY_CF || category == UTF8PROC_CATEGORY_CO;
}

bool bert_is_ideograph(int32_t code)
{
	return in_ranges(code, ideographs, COUNT_OF(ideographs));
}

static struct bert_part part_of(int32_t code)
{
	utf8proc_category_t category = category_of(code);

	return (struct bert_part){
		.code = utf8proc_tolower(code),
		.combining_class = utf8proc_get_property(code)->combining_class,
		.is_accent = category == UTF8PROC_CATEGORY_MN,
		.is_punctuation =
			category >= UTF8PROC_CATEGORY_PC && category <= UTF8PROC_CATEGORY_PO,
	};
}

size_t bert_decompose(int32_t code, struct bert_part parts[BERT_MAX_PARTS])
{
	int32_t codes[BERT_MAX_PARTS];
	ssize_t count =
		utf8proc_decompose_char(code, codes, BERT_MAX_PARTS, UTF8PROC_DECOMPOSE, NULL);

	if (count < 1 || count > BERT_MAX_PARTS) {
		codes[0] = code;
		count = 1;
	}
	for (ssize_t i = 0; i < count; i++)
		parts[i] = part_of(codes[i]);
	return (size_t)count;
}

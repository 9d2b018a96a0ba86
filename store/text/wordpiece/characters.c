#include "text/wordpiece/characters.h"

#include <assert.h>
#include <utf8proc.h>

#include "base/alloc.h"
#include "text/wordpiece/character_tables.h"

#define IS_IN(code, ranges) in_ranges(code, ranges, COUNT_OF(ranges))

/* HuggingFace's cases are those of Unicode 16. These capitals came after utf8proc 2.6. */
static const struct {
	int32_t first, last, first_lower;
} new_capitals[] = {
	{ 0x1c89, 0x1c89, 0x1c8a },    { 0x2c2f, 0x2c2f, 0x2c5f },    { 0xa7c0, 0xa7c0, 0xa7c1 },
	{ 0xa7cb, 0xa7cb, 0x0264 },    { 0xa7cc, 0xa7cc, 0xa7cd },    { 0xa7d0, 0xa7d0, 0xa7d1 },
	{ 0xa7d6, 0xa7d6, 0xa7d7 },    { 0xa7d8, 0xa7d8, 0xa7d9 },    { 0xa7da, 0xa7da, 0xa7db },
	{ 0xa7dc, 0xa7dc, 0x019b },    { 0x10570, 0x1057a, 0x10597 }, { 0x1057c, 0x1058a, 0x105a3 },
	{ 0x1058c, 0x10592, 0x105b3 }, { 0x10594, 0x10595, 0x105bb }, { 0x10d50, 0x10d65, 0x10d70 },
};

static bool in_ranges(int32_t code, const struct code_range *ranges, size_t count)
{
	size_t at = partition_point(i, count, ranges[i].last < code);

	return at < count && ranges[at].first <= code;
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
	return IS_IN(code, deleted);
}

bool bert_is_ideograph(int32_t code)
{
	return IS_IN(code, ideographs);
}

static int32_t lower_case_of(int32_t code)
{
	size_t at = partition_point(i, COUNT_OF(new_capitals), new_capitals[i].last < code);

	if (at < COUNT_OF(new_capitals) && new_capitals[at].first <= code)
		return new_capitals[at].first_lower + code - new_capitals[at].first;
	return utf8proc_tolower(code);
}

static struct bert_part part_of(int32_t code)
{
	struct bert_part part = {
		.code = lower_case_of(code),
		.combining_class = utf8proc_get_property(code)->combining_class,
		.is_accent = IS_IN(code, accents),
		.is_punctuation = IS_IN(code, punctuation),
	};

	if (part.combining_class && !part.is_accent && !IS_IN(code, ordered_marks))
		part.combining_class = 0;
	return part;
}

size_t bert_decompose(int32_t code, struct bert_part parts[BERT_MAX_PARTS])
{
	int32_t codes[BERT_MAX_PARTS] = { code };
	ssize_t count = 1;

	if (IS_IN(code, composed))
		count = utf8proc_decompose_char(code, codes, BERT_MAX_PARTS, UTF8PROC_DECOMPOSE,
						NULL);
	assert(count >= 1 && count <= BERT_MAX_PARTS);
	for (ssize_t i = 0; i < count; i++)
		parts[i] = part_of(codes[i]);
	return (size_t)count;
}

#include "text/unicode.h"

#include <utf8proc.h>

#include "base/escape.h"

enum { LONGEST_CHAR = 4, BROKEN = -1, CAPITAL_I_WITH_DOT = 0x130 };

const char *unicode_version(void)
{
	return utf8proc_unicode_version();
}

/* Returns the character's length in bytes. */
static size_t decode(struct slice text, int32_t *code)
{
	utf8proc_ssize_t n = utf8proc_iterate((const uint8_t *)text.ptr,
					      (utf8proc_ssize_t)MIN(text.len, LONGEST_CHAR), code);

	if (n > 0)
		return (size_t)n;
	*code = BROKEN;
	return 1;
}

static enum char_class class_of(int32_t code)
{
	utf8proc_category_t category = utf8proc_category(code);

	if (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO)
		return CHAR_LETTER;
	if (category == UTF8PROC_CATEGORY_ND)
		return CHAR_DIGIT;
	return code == '_' ? CHAR_UNDERSCORE : CHAR_OTHER;
}

/*
 * utf8proc has only full folding. Where that gives several characters, simple folding is the
 * lower case, except for U+0130, which only Turkish rules fold to a single one.
 */
static int32_t fold_simply(int32_t code)
{
	int32_t full[4];

	if (utf8proc_decompose_char(code, full, COUNT_OF(full), UTF8PROC_CASEFOLD, NULL) == 1)
		return full[0];
	return code == CAPITAL_I_WITH_DOT ? code : utf8proc_tolower(code);
}

enum char_class char_take(struct slice *text)
{
	int32_t code;

	*text = slice_from(*text, decode(*text, &code));
	return class_of(code);
}

enum char_class char_fold(struct buf *out, struct slice *text)
{
	size_t escape = *text->ptr == ESCAPE_BYTE ? ansi_length(*text) : 0;

	if (escape) {
		buf_addc(out, ' ');
		*text = slice_from(*text, escape);
		return CHAR_OTHER;
	}

	int32_t code;
	size_t n = decode(*text, &code);
	enum char_class class = class_of(code);
	int32_t folded = code == BROKEN ? code : fold_simply(code);

	/* U+0345 is a mark that would fold to a letter, and so join two tokens. */
	if (folded == code || class_of(folded) != class)
		buf_add(out, slice_head(*text, n));
	else
		out->len += (size_t)utf8proc_encode_char(folded,
							 (uint8_t *)buf_room(out, LONGEST_CHAR));
	*text = slice_from(*text, n);
	return class;
}

size_t char_start(struct slice text, size_t i)
{
	size_t lead = i;
	int32_t code;

	while (lead && i - lead < LONGEST_CHAR - 1 && (text.ptr[lead] & 0xc0) == 0x80)
		lead--;
	return lead < i && lead + decode(slice_from(text, lead), &code) > i ? lead : i;
}

#include "text/unicode.h"

#include <utf8proc.h>

#include "base/escape.h"
#include "text/unicode_tables.h"

enum { LONGEST_CHAR = 4, BROKEN = -1 };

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

static bool is_within(int32_t code, const int32_t *edges, size_t count)
{
	return partition_point(i, count, edges[i] <= code) % 2;
}

static enum char_class class_of(int32_t code)
{
	if (is_within(code, letter_edges, COUNT_OF(letter_edges)))
		return CHAR_LETTER;
	if (is_within(code, digit_edges, COUNT_OF(digit_edges)))
		return CHAR_DIGIT;
	return code == '_' ? CHAR_UNDERSCORE : CHAR_OTHER;
}

/* It keeps the class: the mark U+0345 stays, as it would fold to a letter and join two tokens. */
static int32_t fold_simply(int32_t code)
{
	size_t at = partition_point(i, COUNT_OF(foldings), foldings[i].last < code);
	const struct folding *f = &foldings[at];

	if (at == COUNT_OF(foldings) || code < f->first || (code - f->first) % f->step)
		return code;
	return f->first_folded + code - f->first;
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
	int32_t folded = fold_simply(code);

	if (folded == code)
		buf_add(out, slice_head(*text, n));
	else
		out->len += (size_t)utf8proc_encode_char(folded,
							 (uint8_t *)buf_room(out, LONGEST_CHAR));
	*text = slice_from(*text, n);
	return class_of(code);
}

size_t char_start(struct slice text, size_t i)
{
	size_t lead = i;
	int32_t code;

	while (lead && i - lead < LONGEST_CHAR - 1 && (text.ptr[lead] & 0xc0) == 0x80)
		lead--;
	return lead < i && lead + decode(slice_from(text, lead), &code) > i ? lead : i;
}

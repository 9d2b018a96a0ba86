#include "formats/webhelp/js.h"

#include <utf8proc.h>

enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATES = 0x400, LAST_CODE = 0x10ffff };

static void skip_comment(struct js_lexer *lexer, struct slice *line)
{
	const char *end = slice_find(*line, S("*/"));

	lexer->in_comment = !end;
	*line = slice_from(*line, end ? (size_t)(end + 2 - line->ptr) : line->len);
}

void js_skip(struct js_lexer *lexer, struct slice *line)
{
	struct slice comment;

	while (line->len && !lexer->open_quote) {
		if (lexer->in_comment)
			skip_comment(lexer, line);
		else if (is_space(*line->ptr))
			*line = slice_from(*line, 1);
		else if (slice_skip(line, S("/*")))
			lexer->in_comment = true;
		else if (slice_skip(line, S("//")))
			slice_cut(line, '\r', &comment);
		else if (!slice_skip_bom(line) && !slice_skip(line, S("\xc2\xa0")))
			return;
	}
}

/* -1 unless there are so many digits and they make a code point. */
static int32_t take_hex(struct slice *in, size_t digits)
{
	int32_t code = 0;

	if (!digits || in->len < digits)
		return -1;
	for (size_t i = 0; i < digits; i++) {
		if (hex_value(in->ptr[i]) < 0)
			return -1;
		code = code * 16 + hex_value(in->ptr[i]);
		if (code > LAST_CODE)
			return -1;
	}
	*in = slice_from(*in, digits);
	return code;
}

static bool is_surrogate(int32_t code, int32_t first)
{
	return code >= first && code < first + SURROGATES;
}

/* What follows \u. */
static int32_t take_unicode(struct slice *in)
{
	struct slice digits;

	if (slice_skip(in, S("{")))
		return slice_cut(in, '}', &digits) ? take_hex(&digits, digits.len) : -1;

	int32_t code = take_hex(in, 4);
	struct slice rest = *in;
	int32_t low = slice_skip(&rest, S("\\u")) ? take_hex(&rest, 4) : -1;

	if (!is_surrogate(code, HIGH_SURROGATE) || !is_surrogate(low, LOW_SURROGATE))
		return code;
	*in = rest;
	return 0x10000 + (code - HIGH_SURROGATE) * SURROGATES + low - LOW_SURROGATE;
}

static int32_t take_octal(struct slice *in)
{
	int32_t code = 0;

	for (int i = 0; i < 3 && code < 040 && in->len && (*in->ptr & ~7) == '0'; i++) {
		code = code * 8 + *in->ptr - '0';
		*in = slice_from(*in, 1);
	}
	return code;
}

/* Decodes what follows a backslash. `in` must not be empty. */
static bool take_escape(struct slice *in, struct buf *out)
{
	static const char letters[] = "btnvfr";
	const char *letter = memchr(letters, *in->ptr, sizeof(letters) - 1);
	int32_t code;

	if (slice_skip(in, S("u"))) {
		code = take_unicode(in);
	} else if (slice_skip(in, S("x"))) {
		code = take_hex(in, 2);
	} else if ((*in->ptr & ~7) == '0') {
		code = take_octal(in);
	} else {
		buf_addc(out, (char)(letter ? '\b' + (letter - letters) : *in->ptr));
		*in = slice_from(*in, 1);
		return true;
	}
	if (code >= 0)
		out->len += (size_t)utf8proc_encode_char(code, (uint8_t *)buf_room(out, 4));
	return code >= 0;
}

static char take_string(struct js_lexer *lexer, struct slice *line, char quote)
{
	lexer->open_quote = 0;
	while (line->len) {
		char c = *line->ptr;

		*line = slice_from(*line, 1);
		if (c == quote)
			return JS_STRING;
		if (c != '\\') {
			buf_addc(&lexer->text, c);
		} else if (!line->len || slice_eq(*line, S("\r"))) {
			lexer->open_quote = quote;
			return JS_END;
		} else if (!take_escape(line, &lexer->text)) {
			break;
		}
	}
	return JS_BROKEN;
}

static bool is_name_byte(char c)
{
	return is_word(c) || c == '$' || (unsigned char)c >= 0x80;
}

char js_take(struct js_lexer *lexer, struct slice *line)
{
	if (lexer->open_quote)
		return take_string(lexer, line, lexer->open_quote);
	if (!line->len)
		return JS_END;

	char first = *line->ptr;
	size_t len = 0;

	while (len < line->len && is_name_byte(line->ptr[len]))
		len++;
	buf_set(&lexer->text, slice_head(*line, len));
	*line = slice_from(*line, MAX(len, 1));
	if (first == '"' || first == '\'')
		return take_string(lexer, line, first);
	if (len)
		return JS_WORD;
	return (char)(first ? first : JS_BROKEN);
}

void js_put_string(struct buf *out, struct slice text)
{
	buf_addc(out, '"');
	while (text.len) {
		size_t plain = 0;

		while (plain < text.len && is_word(text.ptr[plain]))
			plain++;
		buf_add(out, slice_take(&text, plain));
		if (!text.len)
			break;

		int32_t code;
		utf8proc_ssize_t n = utf8proc_iterate((const uint8_t *)text.ptr,
						      (utf8proc_ssize_t)MIN(text.len, 4), &code);
		size_t len = n > 0 ? (size_t)n : 1;

		if (n <= 0)
			buf_printf(out, "\\u%04x", (unsigned char)*text.ptr);
		else if (code == '"' || code == '\\')
			buf_printf(out, "\\%c", code);
		else if (code < ' ' || code == '<' || (code >= 0x7f && code < 0xa0) ||
			 code == 0x2028 || code == 0x2029)
			buf_printf(out, "\\u%04x", (unsigned)code);
		else
			buf_add(out, slice_head(text, len));
		text = slice_from(text, len);
	}
	buf_addc(out, '"');
}

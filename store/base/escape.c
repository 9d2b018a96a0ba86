#include "base/escape.h"

#include <inttypes.h>
#include <utf8proc.h>

enum { HASH_DIGITS = 16, ESC = 0x1b };

static bool is_control(char c)
{
	return (unsigned char)c < 0x20 || c == 0x7f;
}

static bool is_percent_code(struct slice text, size_t i)
{
	return text.ptr[i] == '%' && i + 2 < text.len && hex_value(text.ptr[i + 1]) >= 0 &&
	       hex_value(text.ptr[i + 2]) >= 0;
}

void escape_cell_rest(struct buf *out, struct slice text)
{
	size_t plain = 0;

	while (plain < text.len && text.ptr[plain] != '\\' && !is_control(text.ptr[plain]))
		plain++;
	buf_add(out, slice_head(text, plain));
	for (size_t i = plain; i < text.len; i++) {
		char c = text.ptr[i];

		if (c == '\\')
			buf_adds(out, "\\\\");
		else if (c == '\t')
			buf_adds(out, "\\t");
		else if (c == '\n')
			buf_adds(out, "\\n");
		else if (c == '\r')
			buf_adds(out, "\\r");
		else if (is_control(c))
			buf_printf(out, "\\x%02x", (unsigned char)c);
		else
			buf_addc(out, c);
	}
}

void escape_cell(struct buf *out, struct slice text)
{
	const char *first = text.len ? text.ptr : "";
	bool is_guarded = *first == '=' || *first == '+' || *first == '-' || *first == '@' ||
			  *first == '"' || slice_eq(text, S("NA"));

	if (is_guarded)
		buf_printf(out, "\\x%02x", (unsigned char)*first);
	escape_cell_rest(out, slice_from(text, is_guarded));
}

static size_t skip_range(struct slice text, size_t i, char low, char high)
{
	while (i < text.len && text.ptr[i] >= low && text.ptr[i] <= high)
		i++;
	return i;
}

/* A title or hyperlink: ESC ] ... ended by BEL or ESC \. */
static size_t command_length(struct slice text)
{
	for (size_t i = 2; i < text.len && text.ptr[i] != '\n'; i++) {
		if (text.ptr[i] == '\a')
			return i + 1;
		if (text.ptr[i] == ESC)
			return i + 1 < text.len && text.ptr[i + 1] == '\\' ? i + 2 : 0;
	}
	return 0;
}

size_t ansi_length(struct slice text)
{
	if (text.len < 2 || text.ptr[0] != ESC)
		return 0;
	if (text.ptr[1] == ']')
		return command_length(text);

	bool csi = text.ptr[1] == '[';
	size_t i = skip_range(text, csi ? skip_range(text, 2, '0', '?') : 1, ' ', '/');

	return i < text.len && text.ptr[i] >= (csi ? '@' : '0') && text.ptr[i] <= '~' ? i + 1 : 0;
}

void escape_terminal(struct buf *out, struct slice text)
{
	while (text.len) {
		size_t step = ansi_length(text);

		if (!step) {
			utf8proc_int32_t code;
			utf8proc_ssize_t n = utf8proc_iterate((const uint8_t *)text.ptr,
							      (utf8proc_ssize_t)text.len, &code);
			bool printable = n > 0 && utf8proc_category(code) != UTF8PROC_CATEGORY_CC;

			step = printable ? (size_t)n : 1;
			if (printable)
				buf_add(out, slice_head(text, step));
			else if (*text.ptr == '\t')
				buf_addc(out, ' ');
			else
				buf_printf(out, "\\x%02x", (unsigned char)*text.ptr);
		}
		text = slice_from(text, step);
	}
}

void escape_name(struct buf *out, struct slice text)
{
	size_t start = out->len;

	for (size_t i = 0; i < text.len && out->len - start <= NAME_LIMIT; i++) {
		char c = text.ptr[i];

		if (c == '/' || c == ',' || is_control(c) || is_percent_code(text, i) ||
		    (i == 0 && (c == '.' || c == '-')))
			buf_printf(out, "%%%02X", (unsigned char)c);
		else
			buf_addc(out, c);
	}
	if (out->len - start <= NAME_LIMIT)
		return;
	out->len = start + NAME_LIMIT - 1 - HASH_DIGITS;
	for (int i = 0; i < 3 && (out->at[out->len] & 0xc0) == 0x80; i++)
		out->len--; /* not inside a UTF-8 character */
	buf_printf(out, "~%016" PRIx64, slice_hash(text, 0));
}

bool name_is_cut(struct slice name)
{
	return name.len >= NAME_LIMIT - 3 && name.ptr[name.len - 1 - HASH_DIGITS] == '~';
}

void unescape_name(struct buf *out, struct slice name)
{
	for (size_t i = 0; i < name.len; i++) {
		if (is_percent_code(name, i)) {
			buf_addc(out, (char)(hex_value(name.ptr[i + 1]) * 16 +
					     hex_value(name.ptr[i + 2])));
			i += 2;
		} else {
			buf_addc(out, name.ptr[i]);
		}
	}
}

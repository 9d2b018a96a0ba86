#include "text/json_string.h"

#include "base/simd.h"

enum { REPLACEMENT = 0xfffd };

/*
 * The length of the first character. Where there is none, *code is U+FFFD, for the longest run of
 * bytes that could have begun one: Unicode's advice, and what Python and browsers do.
 */
static size_t decode(struct slice text, uint32_t *code)
{
	const uint8_t *at = (const uint8_t *)text.ptr;
	size_t length = 2 + (*at >= 0xe0) + (*at >= 0xf0);
	uint8_t low = 0x80 + 0x20 * (*at == 0xe0) + 0x10 * (*at == 0xf0);
	uint8_t high = 0xbf - 0x20 * (*at == 0xed) - 0x30 * (*at == 0xf4);
	uint32_t value = *at & (0x7fU >> length);

	*code = *at < 0x80 ? *at : REPLACEMENT;
	if (*at < 0xc2 || *at > 0xf4)
		return 1;
	for (size_t i = 1; i < length; i++, low = 0x80, high = 0xbf) {
		if (i == text.len || at[i] < low || at[i] > high)
			return i;
		value = value << 6 | (at[i] & 0x3f);
	}
	*code = value;
	return length;
}

static void add_character(struct buf *out, uint32_t code, struct slice bytes)
{
	static const char *const named[] = {
		['\t'] = "\\t", ['\n'] = "\\n", ['\r'] = "\\r", ['"'] = "\\\"", ['\\'] = "\\\\",
	};

	if (code < COUNT_OF(named) && named[code])
		buf_adds(out, named[code]);
	else if (code < 0xa0 || code == 0x2028 || code == 0x2029) /* some readers end lines there */
		buf_printf(out, "\\u%04x", code);
	else
		buf_add(out, code == REPLACEMENT ? S("\xef\xbf\xbd") : bytes);
}

static inline size_t plain_length(struct slice text)
{
	size_t n = 0;

	/* The last step overlaps the one before it. */
	while (n < text.len && text.len >= LANES) {
		size_t at = MIN(n, text.len - LANES);
		byte_lanes b = lanes_at(text.ptr + at);
		unsigned odd = lanes_bits(~lanes_between(b, ' ', '~') | (b == '"') | (b == '\\'));

		if (odd)
			return at + (size_t)__builtin_ctz(odd);
		n = at + LANES;
	}
	while (n < text.len && text.ptr[n] >= ' ' && text.ptr[n] <= '~' && text.ptr[n] != '"' &&
	       text.ptr[n] != '\\')
		n++;
	return n;
}

void escape_json(struct buf *out, struct slice text)
{
	buf_addc(out, '"');
	while (text.len) {
		size_t n = plain_length(text);
		uint32_t code;

		if (n) {
			buf_add(out, slice_head(text, n));
		} else {
			n = decode(text, &code);
			add_character(out, code, slice_head(text, n));
		}
		text = slice_from(text, n);
	}
	buf_addc(out, '"');
}

bool is_utf8(struct slice text)
{
	while ((text = slice_from(text, plain_length(text))).len) {
		uint32_t code;
		struct slice character = slice_take(&text, decode(text, &code));

		if (code == REPLACEMENT && !slice_eq(character, S("\xef\xbf\xbd")))
			return false;
	}
	return true;
}

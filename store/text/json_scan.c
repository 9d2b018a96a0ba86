#include "text/json_scan.h"

#include <utf8proc.h>

static void skip_space(struct slice *in)
{
	while (in->len && is_space(*in->ptr))
		*in = slice_from(*in, 1);
}

static bool skip_mark(struct slice *in, char mark)
{
	skip_space(in);
	return slice_skip(in, (struct slice){ &mark, 1 });
}

/* These three give the length of the value that `in` starts with, or 0. */
static size_t string_length(struct slice in)
{
	for (const char *at = in.ptr + 1; (at = memchr(at, '"', (size_t)(slice_end(in) - at)));
	     at++) {
		const char *backslashes = at;

		while (backslashes[-1] == '\\')
			backslashes--;
		if ((at - backslashes) % 2 == 0)
			return (size_t)(at + 1 - in.ptr);
	}
	return 0;
}

static size_t nested_length(struct slice in)
{
	size_t depth = 0;

	for (size_t i = 0, step; i < in.len; i += step) {
		char c = in.ptr[i];

		step = c == '"' ? string_length(slice_from(in, i)) : 1;
		if (!step)
			break;
		depth += c == '{' || c == '[';
		if ((c == '}' || c == ']') && !--depth)
			return i + 1;
	}
	return 0;
}

static size_t bare_length(struct slice in)
{
	size_t n = 0;

	while (n < in.len && (is_word(in.ptr[n]) || slice_has(S("+-."), in.ptr[n])))
		n++;
	return n;
}

static bool classify_bare(struct json_value *value)
{
	struct slice text = value->text;

	if (slice_eq(text, S("null")))
		value->kind = JSON_KIND_NULL;
	else if (slice_eq(text, S("true")) || slice_eq(text, S("false")))
		value->kind = JSON_KIND_BOOLEAN;
	slice_skip(&text, S("-"));
	return value->kind != JSON_KIND_NUMBER || (text.len && is_digit(*text.ptr)) ||
	       slice_eq_nocase(text, S("nan")) || slice_eq_nocase(text, S("inf")) ||
	       slice_eq_nocase(text, S("infinity"));
}

bool json_take(struct slice *in, struct json_value *value)
{
	size_t n;

	skip_space(in);
	if (!in->len)
		return false;
	if (*in->ptr == '"') {
		n = string_length(*in);
		*value = (struct json_value){ JSON_KIND_STRING, { in->ptr + 1, n ? n - 2 : 0 } };
	} else if (*in->ptr == '{' || *in->ptr == '[') {
		n = nested_length(*in);
		*value = (struct json_value){ *in->ptr == '{' ? JSON_KIND_OBJECT : JSON_KIND_ARRAY,
					      slice_head(*in, n) };
	} else {
		*value = (struct json_value){ JSON_KIND_NUMBER, slice_head(*in, bare_length(*in)) };
		n = classify_bare(value) ? value->text.len : 0;
	}
	*in = slice_from(*in, n);
	return n;
}

struct json_scan json_open(struct slice text)
{
	struct json_scan scan = { text };

	if (skip_mark(&scan.rest, '{'))
		scan.closer = '}';
	else if (skip_mark(&scan.rest, '['))
		scan.closer = ']';
	return scan;
}

/* Steps to the next item, if there is one. */
static bool advance(struct json_scan *scan, char closer)
{
	if (scan->done || scan->bad)
		return false;
	scan->done = scan->closer == closer && skip_mark(&scan->rest, closer);
	if (scan->done)
		return false;
	scan->bad = scan->closer != closer || (scan->started && !skip_mark(&scan->rest, ','));
	scan->started = true;
	return !scan->bad;
}

/* A number at the very end may lack some of its digits. */
static bool take_item(struct json_scan *scan, struct json_value *value)
{
	return json_take(&scan->rest, value) && (scan->rest.len || value->kind != JSON_KIND_NUMBER);
}

bool json_member(struct json_scan *scan, struct json_value *key, struct json_value *value)
{
	if (!advance(scan, '}'))
		return false;
	scan->bad = !json_take(&scan->rest, key) || key->kind != JSON_KIND_STRING ||
		    !skip_mark(&scan->rest, ':') || !take_item(scan, value);
	return !scan->bad;
}

bool json_element(struct json_scan *scan, struct json_value *value)
{
	if (!advance(scan, ']'))
		return false;
	scan->bad = !take_item(scan, value);
	return !scan->bad;
}

/* Takes uXXXX. */
static bool take_unit(struct slice *in, int32_t *unit)
{
	if (in->len < 5 || *in->ptr != 'u')
		return false;
	*unit = 0;
	for (size_t i = 1; i < 5; i++) {
		char c = to_lower(in->ptr[i]);

		if (!is_digit(c) && (c < 'a' || c > 'f'))
			return false;
		*unit = *unit * 16 + (is_digit(c) ? c - '0' : c - 'a' + 10);
	}
	*in = slice_from(*in, 5);
	return true;
}

static int32_t join_surrogates(int32_t high, struct slice *in)
{
	struct slice rest = *in;
	int32_t low;

	if (high < 0xd800 || high > 0xdfff)
		return high;
	if (high > 0xdbff || !slice_skip(&rest, S("\\")) || !take_unit(&rest, &low) ||
	    low < 0xdc00 || low > 0xdfff)
		return 0xfffd;
	*in = rest;
	return 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00);
}

/* `in` follows a backslash. */
static void take_escape(struct slice *in, struct buf *out)
{
	static const char letters[] = "\"\\/bfnrt";
	static const char meanings[] = "\"\\/\b\f\n\r\t";
	const char *letter = in->len ? memchr(letters, *in->ptr, sizeof(letters) - 1) : NULL;
	int32_t unit;

	if (letter) {
		buf_addc(out, meanings[letter - letters]);
		*in = slice_from(*in, 1);
	} else if (take_unit(in, &unit)) {
		out->len += (size_t)utf8proc_encode_char(join_surrogates(unit, in),
							 (uint8_t *)buf_room(out, 4));
	} else {
		buf_addc(out, '\\');
	}
}

struct slice json_unescape(struct slice text, struct buf *scratch)
{
	struct slice plain;

	if (!slice_has(text, '\\'))
		return text;
	for (scratch->len = 0; slice_cut(&text, '\\', &plain); take_escape(&text, scratch))
		buf_add(scratch, plain);
	buf_add(scratch, plain);
	return buf_slice(scratch);
}

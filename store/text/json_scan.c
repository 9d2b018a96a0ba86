#include "text/json_scan.h"

#include <utf8proc.h>

static inline void skip_space(struct slice *in)
{
	const char *at = in->ptr;
	const char *end = slice_end(*in);

	while (at < end && is_space(*at))
		at++;
	*in = slice_between(at, end);
}

static inline bool skip_mark(struct slice *in, char mark)
{
	skip_space(in);
	return slice_skip(in, (struct slice){ &mark, 1 });
}

/* In ASCII, square brackets and braces differ in one bit. */
static inline bool is_opener(char c)
{
	return (c | 0x20) == '{';
}

static inline bool is_closer(char c)
{
	return (c | 0x20) == '}';
}

static enum json_kind kind_of_bracket(char bracket)
{
	return bracket & 0x20 ? JSON_KIND_OBJECT : JSON_KIND_ARRAY;
}

/* The quote that closes the string which `opening` starts, or NULL. */
static inline const char *closing_quote(const char *opening, const char *end)
{
	for (const char *at = opening + 1; (at = memchr(at, '"', (size_t)(end - at))); at++) {
		const char *backslashes = at;

		while (backslashes[-1] == '\\')
			backslashes--;
		if ((at - backslashes) % 2 == 0)
			return at;
	}
	return NULL;
}

bool json_skip_nested(struct slice *in, size_t *depth)
{
	const char *end = slice_end(*in);
	const char *at = in->ptr;
	size_t open = *depth;

	for (; open && at < end; at++) {
		if (*at == ' ')
			continue;
		if (*at == '"')
			at = closing_quote(at, end) ?: end - 1;
		else if (is_opener(*at))
			open++;
		else if (is_closer(*at))
			open--;
	}
	*in = slice_between(at, end);
	*depth = open;
	return !open;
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

/* `in` starts with the value. */
static inline bool take_scalar(struct slice *in, struct json_value *value)
{
	if (*in->ptr == '"') {
		const char *quote = closing_quote(in->ptr, slice_end(*in));

		if (!quote)
			return false;
		*value = (struct json_value){ JSON_KIND_STRING, slice_between(in->ptr + 1, quote) };
		*in = slice_between(quote + 1, slice_end(*in));
		return true;
	}
	*value = (struct json_value){ JSON_KIND_NUMBER, slice_head(*in, bare_length(*in)) };
	if (!classify_bare(value))
		return false;
	*in = slice_from(*in, value->text.len);
	return true;
}

bool json_take(struct slice *in, struct json_value *value)
{
	skip_space(in);
	if (!in->len)
		return false;
	if (!is_opener(*in->ptr))
		return take_scalar(in, value);

	struct slice rest = slice_from(*in, 1);

	if (!json_skip_nested(&rest, &(size_t){ 1 }))
		return false;
	*value = (struct json_value){ kind_of_bracket(*in->ptr), slice_between(in->ptr, rest.ptr) };
	*in = rest;
	return true;
}

enum json_token json_take_token(struct slice *in, struct json_value *value)
{
	while (in->len && (*in->ptr == ',' || *in->ptr == ':' || is_space(*in->ptr)))
		*in = slice_from(*in, 1);
	if (!in->len)
		return JSON_END;

	char first = *in->ptr;

	if (is_opener(first) || is_closer(first)) {
		*value = (struct json_value){ kind_of_bracket(first), slice_take(in, 1) };
		return is_opener(first) ? JSON_OPEN : JSON_CLOSE;
	}
	if (take_scalar(in, value))
		return first == '"' && skip_mark(in, ':') ? JSON_KEY : JSON_SCALAR;
	*in = slice_from(*in, first == '"' ? in->len : MAX(bare_length(*in), 1));
	return JSON_BAD;
}

bool json_seek_key(struct slice *in)
{
	for (const char *at; (at = slice_find(*in, S("\":")));) {
		const char *quote = memrchr(in->ptr, '"', (size_t)(at - in->ptr));

		*in = slice_between(quote ? quote : at + 2, slice_end(*in));
		if (quote)
			return true;
	}
	return false;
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

static bool each_leaf(struct slice object, size_t depth, struct buf *path, json_leaf_visitor *visit,
		      void *context)
{
	struct json_scan scan = json_open(object);
	size_t prefix = path->len;
	bool whole = true;

	for (struct json_value key, value; json_member(&scan, &key, &value); path->len = prefix) {
		buf_add(path, key.text);
		if (value.kind == JSON_KIND_OBJECT && depth < JSON_PATH_DEPTH) {
			buf_addc(path, '.');
			whole &= each_leaf(value.text, depth + 1, path, visit, context);
		} else {
			visit(context, buf_slice(path), value);
		}
	}
	return whole && scan.done;
}

bool json_each_leaf(struct slice object, struct buf *path, json_leaf_visitor *visit, void *context)
{
	path->len = 0;
	return each_leaf(object, 1, path, visit, context);
}

/* Takes uXXXX. */
static bool take_unit(struct slice *in, int32_t *unit)
{
	if (in->len < 5 || *in->ptr != 'u')
		return false;
	*unit = 0;
	for (size_t i = 1; i < 5; i++) {
		if (hex_value(in->ptr[i]) < 0)
			return false;
		*unit = *unit * 16 + hex_value(in->ptr[i]);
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

#include "language/normal_wording.h"

#include "base/escape.h"
#include "parse/time/stamp.h"
#include "text/json_message.h"
#include "text/json_scan.h"

enum { LONGEST_MESSAGE = 16384, CLOCK_REACH = 32, TIME_REACH = 64, SHORTEST_HEX = 8 };

/* Also what parts the cells of a table and the members of an object. */
static bool is_separator(char c)
{
	return (unsigned char)c <= ' ' || c == ',' || c == ';' || c == '|' || c == '"';
}

static bool has_digit(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if (is_digit(text.ptr[i]))
			return true;
	return false;
}

static bool holds_token(struct slice word, struct slice token)
{
	const char *at = token.len && token.len <= word.len ? slice_find(word, token) : NULL;

	return at && (at == word.ptr || !is_word(at[-1])) &&
	       (at + token.len == slice_end(word) || !is_word(at[token.len]));
}

static bool is_variable(struct slice word)
{
	bool hex = word.len >= SHORTEST_HEX;

	for (size_t i = 0; i < word.len; i++) {
		char c = to_lower(word.ptr[i]);

		if (is_digit(c) || c == '/')
			return true;
		hex &= c >= 'a' && c <= 'f';
	}
	return hex;
}

static bool has_clock(struct slice text)
{
	for (struct slice before; slice_cut(&text, ':', &before);)
		if (before.len && is_digit(slice_end(before)[-1]) && text.len &&
		    is_digit(*text.ptr))
			return true;
	return false;
}

/* A time without these has a digit in each of its words, and so needs no finding. */
static bool has_blank_or_comma(struct slice text)
{
	for (size_t i = 0; i < text.len; i++)
		if ((unsigned char)text.ptr[i] <= ' ' || text.ptr[i] == ',')
			return true;
	return false;
}

/* The text from where a time may start, which is perhaps after `key=` or a bracket; or nothing. */
static struct slice possible_time(struct slice text)
{
	size_t key = 0;

	while (key < text.len && (is_letter(text.ptr[key]) || text.ptr[key] == '_'))
		key++;
	if (key < text.len && slice_has(S("=[(<'"), text.ptr[key]))
		text = slice_from(text, key + 1);
	if (!text.len || *text.ptr > 'Z' || !has_clock(slice_head(text, CLOCK_REACH + 1)) ||
	    !has_blank_or_comma(slice_head(text, TIME_REACH)))
		return S("");
	return text;
}

/* Returns whether it had to look for a time. */
static bool add_words(struct slice text, struct slice host, struct buf *out)
{
	bool in_run = false;
	bool looked = false;

	while (text.len && out->len < LONGEST_WORDING) {
		if (is_separator(*text.ptr)) {
			text = slice_from(text, MAX(ansi_length(text), 1));
			continue;
		}

		struct slice time = possible_time(text);
		struct slice fraction;
		struct stamp stamp;
		size_t end = 0;

		looked |= time.len > 0;
		if (time.len && stamp_take(&time, &stamp, &fraction))
			end = text.len - time.len;
		while (end < text.len && !is_separator(text.ptr[end]))
			end++;

		struct slice word = slice_head(text, end);
		bool variable = is_variable(word) || holds_token(word, host);

		if (!variable || !in_run) {
			buf_add(out, variable ? S("0") : word);
			buf_addc(out, ' ');
		}
		in_run = variable;
		text = slice_from(text, end);
	}
	out->len = MIN(out->len, LONGEST_WORDING);
	return looked;
}

/* False if the text is no object with a message. */
static bool add_object(struct slice text, struct slice host, struct buf *out)
{
	struct json_message members;
	AUTO_BUF scratch = { 0 };

	if (!json_message_find(text, &members))
		return false;
	add_words(json_unescape(slice_head(members.message.value, LONGEST_MESSAGE), &scratch), host,
		  out);
	add_words(json_unescape(slice_head(members.error.value, LONGEST_MESSAGE), &scratch), host,
		  out);
	return true;
}

bool wording_of(struct slice message, struct slice host, struct buf *out)
{
	out->len = 0;
	if (add_object(message, host, out))
		return false;
	return !add_words(slice_head(message, LONGEST_MESSAGE), host, out) &&
	       !slice_has(message, '}');
}

int wording_key_of(struct scan *scan, uint32_t line, struct wording_key *key, struct error *err)
{
	uint32_t flags;

	key->host = 0;
	TRY(scan_value(scan, COLUMN_MESSAGE, line, &key->message, err));
	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	if (flags & FLAG_HOST_IN_TEXT)
		return 0;
	TRY(scan_value(scan, COLUMN_HOST, line, &key->host, err));
	if (has_digit(intern_text(&scan->snapshot->hosts->names, key->host)))
		key->host = 0;
	return 0;
}

int wording_by_key(struct scan *scan, struct wording_key key, struct buf *out, struct error *err)
{
	struct slice message;

	TRY(scan_message(scan, key.message, &message, err));
	wording_of(message, intern_text(&scan->snapshot->hosts->names, key.host), out);
	return 0;
}

/*
 * Text is copied a vector at a time up to the next byte that may belong to a variable, and only
 * the word around that byte is looked at. What stands before a variable and belongs to it (a month,
 * another variable) is taken back from the output.
 */
#include "text/templates/mask.h"

#include "base/escape.h"
#include "base/simd.h"
#include "text/unicode.h"

#define WILDCARD_LEN (sizeof(WILDCARD) - 1)
/* Of a longer message, the rest is a variable. */
#define MESSAGE_MAX 4096
#define TEXT_MAX (SHAPE_MAX - WILDCARD_LEN - 1)
#define NAME_MAX_LEN 40

struct masker {
	const char *in, *end;
	const char *copied; /* the input from here to `in` is the end of the output */
	char *start, *out;
	char *variable; /* where the last wildcard ends, or NULL */
};

/* The first lane that is set, or LANES. */
static inline size_t first_set(lane_flags set)
{
	return (size_t)__builtin_ctz(lanes_bits(set) | 1U << LANES);
}

/* The bytes of names, numbers and paths. */
static const bool in_word[256] = {
	['#' ... '%'] = true, ['+'] = true, ['-' ... '9'] = true, ['@' ... 'Z'] = true,
	['\\'] = true,        ['_'] = true, ['a' ... 'z'] = true, ['~'] = true,
};

static inline const char *word_end(const char *at, const char *end)
{
	for (size_t n = LANES; n == LANES && at < end; at += n) {
		byte_lanes b = lanes_at(at);

		n = first_set(~(lanes_between(b, '#', '%') | (b == '+') |
				lanes_between(b, '-', '9') | lanes_between(b, '@', 'Z') |
				(b == '\\') | (b == '_') | lanes_between(b, 'a', 'z') |
				(b == '~')));
	}
	return MIN(at, end);
}

/* The byte at `at`, or NUL past the end. */
static inline char peek(const struct masker *s, const char *at)
{
	return at < s->end ? *at : '\0';
}

/* Copies up to a digit, dot, slash, control character or space before another. */
static inline void copy_plain(struct masker *s)
{
	const char *in = s->in;
	char *out = s->out;

	for (size_t n = LANES; n == LANES && in < s->end && out <= s->start + TEXT_MAX;) {
		byte_lanes b = lanes_at(in);

		memcpy(out, &b, LANES);
		n = first_set(lanes_between(b, '.', '9') | lanes_between(b, 0, 0x1f) | (b == 0x7f) |
			      (b == '\\') | ((b == ' ') & lanes_between(lanes_at(in + 1), 0, ' ')));
		n = MIN(n, (size_t)(s->end - in));
		in += n;
		out += n;
	}
	s->in = in;
	s->out = out;
}

static inline bool is_blank(char c)
{
	return (unsigned char)c <= ' ' || c == 0x7f;
}

/* White space, control characters and ANSI escapes become one space, or none at the start. */
static inline void take_blanks(struct masker *s)
{
	while (s->in < s->end && is_blank(*s->in)) {
		size_t escape =
			*s->in == ESCAPE_BYTE ? ansi_length(slice_between(s->in, s->end)) : 0;

		s->in += MAX(escape, 1);
	}
	if (s->out > s->start && s->out[-1] != ' ')
		*s->out++ = ' ';
	s->copied = s->in;
}

/* Whether a word is in `list`, where each has four bytes, padded with spaces. */
static inline bool listed(struct slice list, struct slice word)
{
	char key[4] = { ' ', ' ', ' ', ' ' };
	bool found = false;

	if (word.len >= sizeof(key))
		return false;
	for (size_t i = 0; i < word.len; i++)
		key[i] = word.ptr[i];
	for (size_t at = 0; at < list.len; at += sizeof(key))
		found |= !memcmp(list.ptr + at, key, sizeof(key));
	return found;
}

static inline bool is_upper(char c)
{
	return c >= 'A' && c <= 'Z';
}

static inline bool is_hex_letter(char c)
{
	return to_lower(c) >= 'a' && to_lower(c) <= 'f';
}

/* A unit that changes with the size of its number, or what follows a time of day. */
static inline bool is_unit(struct slice word)
{
	if (word.len > 3)
		return slice_eq(word, S("bytes"));
	return (listed(S("B   kB  KB  MB  GB  TB  PB  KiB MiB GiB TiB PiB "), word) ||
		listed(S("ns  us  ms  s   sec AM  PM  UTC GMT "), word));
}

/* Steps over a unit after a number, or the bytes of an address that have no digit: 0c:ff:ee. */
static inline const char *skip_suffix(const struct masker *s, const char *at)
{
	if (peek(s, at) == ' ' && is_letter(peek(s, at + 1)) && is_digit(at[-1])) {
		const char *end =
			at + 1 + first_set(~lanes_between(lanes_at(at + 1) | 0x20, 'a', 'z'));

		end = MIN(end, s->end);
		if (is_unit(slice_between(at + 1, end)) && !is_word(peek(s, end)) &&
		    peek(s, end) != '=')
			return end;
	}
	while (peek(s, at) == ':' && is_hex_letter(peek(s, at + 1)) &&
	       is_hex_letter(peek(s, at + 2)) && !is_word(peek(s, at + 3)))
		at += 3;
	return at;
}

/* The length of a month or day, or of a byte of an address, with which the output ends. */
static inline size_t prefix_length(const struct masker *s)
{
	size_t len = (size_t)(s->out - s->start);

	if (len < 3)
		return 0;
	if (s->out[-1] == ':')
		return is_hex_letter(s->out[-2]) && is_hex_letter(s->out[-3]) &&
				       (len == 3 || !is_word(s->out[-4]))
			       ? 3
			       : 0;

	size_t n = s->out[-2] == ',' ? 5 : 4;

	if (s->out[-1] != ' ' || len < n || !is_upper(*(s->out - n)) ||
	    (len > n && is_word(*(s->out - n - 1))))
		return 0;
	return listed(S("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec "
			"Mon Tue Wed Thu Fri Sat Sun "),
		      (struct slice){ s->out - n, 3 })
		       ? n
		       : 0;
}

/* Whether only the separators of a list stand between the last wildcard and `at`. */
static inline bool follows_variable(const struct masker *s, const char *at)
{
	if (!s->variable)
		return false;
	while (at > s->variable && (at[-1] == ' ' || at[-1] == ',' || at[-1] == ':'))
		at--;
	return at == s->variable;
}

/* Writes a wildcard for the input up to `end`, unless it continues the last one. */
static inline void put_variable(struct masker *s, const char *end)
{
	end = skip_suffix(s, end);
	for (size_t n; (n = prefix_length(s));)
		s->out -= n;

	char before = s->out > s->start ? s->out[-1] : '\0';
	char after = peek(s, end);

	if (before == '<' && after != '>' && after != ':') {
		s->out--;
	} else if (((before == '(' && after == ')') || (before == '[' && after == ']')) &&
		   follows_variable(s, s->out - 1)) {
		s->out--;
		end++;
	}
	if (follows_variable(s, s->out)) {
		s->out = s->variable;
	} else {
		memcpy(s->out, WILDCARD, WILDCARD_LEN);
		s->variable = s->out += WILDCARD_LEN;
	}
	if (s->end - end >= 3 && !memcmp(end, " ()", 3))
		end += 3;
	s->copied = s->in = end;
}

/* A key, as in l2_misses=7 or "p99":7, or a name like mlx5_core, whose digit is part of it. */
static inline bool is_name(const struct masker *s, struct slice word, const char *digit)
{
	const char *end = slice_end(word);

	if (!is_letter(word.ptr[0]) || word.len > NAME_MAX_LEN)
		return false;

	bool key = (peek(s, end) == '=' && peek(s, end + 1) > ' ' && end[1] != '=') ||
		   (peek(s, end) == '"' && peek(s, end + 1) == ':');

	if (!key && (digit - word.ptr < 3 || end - digit < 4 || digit[1] != '_'))
		return false;

	size_t digits = 0;

	for (const char *at = digit; at < end; at++)
		digits += is_digit(*at);
	return digits <= (key ? 2 : 1) && !slice_has(word, '/');
}

/* Two letters are a country, unless they are a common kind of file. */
static bool is_top_domain(struct slice label)
{
	if (label.len == 2)
		return !listed(S("cc  cu  db  go  gz  hh  js  ko  md  mk  pl  py  rb  rs  sh  so  "
				 "ts  xz  "),
			       label);
	return listed(S("com org net edu gov "), label) || slice_eq(label, S("local"));
}

/* A path, or the name of a host. I/O, main.c and java.io.IOException are neither. */
static bool is_place(struct slice word)
{
	size_t slashes = 0;
	size_t dots = 0;
	size_t last = 0;
	bool capitals = false;

	for (size_t i = 0; i + 1 < word.len; i++) {
		if (word.ptr[i] == '/' && (!i || !is_word(word.ptr[i - 1])))
			return true;
		slashes += word.ptr[i] == '/' || word.ptr[i] == '\\';
		capitals |= is_upper(word.ptr[i]);
		if (word.ptr[i] == '.' && is_letter(word.ptr[i + 1])) {
			dots++;
			last = i + 1;
		}
	}
	if (slashes > 1 || (slashes && dots))
		return true;
	return dots && !capitals && (dots > 1 || is_top_domain(slice_from(word, last)));
}

/* Takes the stem of node[01-04,07] back, so that a list of hosts looks like one host. */
static inline const char *take_hostlist(struct masker *s, struct slice word)
{
	const char *end = slice_end(word);

	if (word.ptr - s->copied < 2 || word.ptr[-1] != '[' || !in_word[(uint8_t)word.ptr[-2]])
		return end;

	const char *at = word.ptr;
	bool several = false;

	for (; is_digit(peek(s, at)) || peek(s, at) == '-' || peek(s, at) == ','; at++)
		several |= !is_digit(*at);
	if (!several || peek(s, at) != ']')
		return end;
	s->out--;
	for (const char *stem = word.ptr - 1; stem > s->copied && in_word[(uint8_t)stem[-1]];
	     stem--)
		s->out--;
	return at + 1;
}

/* A URL's query is part of it. */
static inline const char *skip_query(const struct masker *s, const char *at)
{
	if (peek(s, at) == '?' && is_word(peek(s, at + 1)))
		while (peek(s, at) == '?' || peek(s, at) == '=' || peek(s, at) == '&')
			at = word_end(at + 1, s->end);
	return at;
}

/* Decides on the word around the next byte, whose start has been copied already. */
static inline void take_word(struct masker *s)
{
	const char *start = s->in;
	const char *end = word_end(s->in, s->end);
	const char *digit = s->in;

	while (start > s->copied && in_word[(uint8_t)start[-1]])
		start--;
	for (size_t n = is_digit(*digit) ? 0 : LANES; n == LANES && digit < end; digit += n)
		n = first_set(lanes_between(lanes_at(digit), '0', '9'));
	/* A full stop, or the backslash of a quote in JSON. */
	while (end > s->in + 1 && (end[-1] == '.' || end[-1] == '\\'))
		end--;

	struct slice word = slice_between(start, end);

	if (digit < end ? !is_name(s, word, digit) : is_place(word)) {
		s->out -= s->in - start;
		put_variable(s, skip_query(s, take_hostlist(s, word)));
		return;
	}

	size_t n = MIN((size_t)(end - s->in), SHAPE_MAX);

	memcpy(s->out, s->in, n);
	s->out += n;
	s->copied = s->in += n;
}

/* Ends a shape that is too long after a whole word, or failing that a whole character. */
static inline void cut(struct masker *s)
{
	size_t len = (size_t)(s->out - s->start);

	if (len > TEXT_MAX) {
		len = TEXT_MAX;
		while (len && (is_word(s->start[len]) || (s->start[len] & 0x80) ||
			       slice_has(S("*>"), s->start[len])))
			len--;
	}
	while (len && s->start[len - 1] == ' ')
		len--;
	s->out = s->start + len;
	if (slice_ends(slice_between(s->start, s->out), S(WILDCARD)))
		return;
	if (len)
		*s->out++ = ' ';
	memcpy(s->out, WILDCARD, WILDCARD_LEN);
	s->out += WILDCARD_LEN;
}

/* Inlining everything keeps the shaper in registers. */
__attribute__((flatten)) void mask_variables(struct slice message, struct buf *out)
{
	char *room = buf_room(out, 2 * SHAPE_MAX + 2 * LANES);
	struct masker s = { .in = message.ptr,
			    .end = slice_end(slice_head(message, MESSAGE_MAX)),
			    .copied = message.ptr,
			    .start = room,
			    .out = room };

	if (is_blank(peek(&s, s.in)))
		take_blanks(&s);
	for (;;) {
		copy_plain(&s);
		if (s.in == s.end || s.out > room + TEXT_MAX)
			break;
		if (is_blank(*s.in))
			take_blanks(&s);
		else
			take_word(&s);
	}
	if (s.out > room + TEXT_MAX || message.len > MESSAGE_MAX)
		cut(&s);
	else if (s.out > room && s.out[-1] == ' ')
		s.out--;
	out->len += (size_t)(s.out - room);
}

#include "parse/level.h"

#include "base/alloc.h"
#include "base/simd.h"
#include "base/vectorised.h"

/* A marker stands near the start of its message. */
enum { MARKER_REACH = 512, LONGEST_WORD = 13 };

struct named_level {
	struct slice name;
	enum level level;
};

#define NAMED(name, level) \
	{ \
		{ name, sizeof(name) - 1 }, LEVEL_##level \
	}
#define ROWS(...) \
	(const struct named_level[]) \
	{ \
		__VA_ARGS__, \
		{ \
			{ 0 }, LEVEL_UNKNOWN \
		} \
	}

/* The words that name a level, by their first letter. */
static const struct named_level *const words[26] = {
	['a' - 'a'] = ROWS(NAMED("alert", FATAL)),
	['c' - 'a'] = ROWS(NAMED("crit", FATAL), NAMED("critical", FATAL)),
	['d' - 'a'] = ROWS(NAMED("debug", DEBUG), NAMED("dbg", DEBUG), NAMED("d", DEBUG)),
	['e' - 'a'] = ROWS(NAMED("error", ERROR), NAMED("err", ERROR), NAMED("e", ERROR),
			   NAMED("erro", ERROR), NAMED("eror", ERROR), NAMED("emerg", FATAL),
			   NAMED("emergency", FATAL)),
	['f' - 'a'] = ROWS(NAMED("fatal", FATAL), NAMED("f", FATAL), NAMED("failure", FATAL),
			   NAMED("ftl", FATAL), NAMED("fata", FATAL), NAMED("fine", DEBUG),
			   NAMED("finer", DEBUG), NAMED("finest", DEBUG)),
	['i' - 'a'] = ROWS(NAMED("info", INFO), NAMED("i", INFO), NAMED("inf", INFO),
			   NAMED("information", INFO), NAMED("informational", INFO)),
	['n' - 'a'] = ROWS(NAMED("notice", INFO)),
	['p' - 'a'] = ROWS(NAMED("panic", FATAL)),
	['s' - 'a'] = ROWS(NAMED("severe", ERROR)),
	['t' - 'a'] = ROWS(NAMED("trace", DEBUG)),
	['v' - 'a'] = ROWS(NAMED("verbose", DEBUG), NAMED("v", DEBUG)),
	['w' - 'a'] = ROWS(NAMED("warning", WARNING), NAMED("warn", WARNING), NAMED("w", WARNING),
			   NAMED("wrn", WARNING)),
};

/* What well-known software writes in place of a level, by the first letter. Case matters. */
static const struct named_level *const phrases[128] = {
	['B'] = ROWS(NAMED("BUG: ", ERROR)),
	['H'] = ROWS(NAMED("Hardware Error]:", ERROR)),
	['K'] = ROWS(NAMED("Kernel panic - ", FATAL)),
	['L'] = ROWS(NAMED("LustreError:", ERROR), NAMED("LNetError:", ERROR),
		     NAMED("LOG:  ", INFO), NAMED("LOG_ERROR::", ERROR)),
	['M'] = ROWS(NAMED("Memory cgroup out of memory: Kill", ERROR)),
	['N'] = ROWS(NAMED("NVRM: Xid", ERROR), NAMED("NCCL WARN", WARNING),
		     NAMED("NCCL INFO", INFO), NAMED("NCCL TRACE", DEBUG), NAMED("Note] ", INFO)),
	['O'] = ROWS(NAMED("Out of memory: Kill", ERROR), NAMED("Out of Memory: Kill", ERROR),
		     NAMED("Oops: ", ERROR)),
	['S'] = ROWS(NAMED("SXid (PCI:", ERROR), NAMED("System] [MY-", INFO)),
	['T'] = ROWS(NAMED("Traceback (most recent call last)", ERROR)),
	['U'] = ROWS(NAMED("UCX  ERROR", ERROR), NAMED("UCX  WARN", WARNING),
		     NAMED("UCX  FATAL", FATAL), NAMED("UCX  INFO", INFO),
		     NAMED("UCX  DEBUG", DEBUG)),
	['i'] = ROWS(NAMED("invoked oom-killer:", ERROR)),
	['k'] = ROWS(NAMED("kernel BUG at ", ERROR)),
	['o'] = ROWS(NAMED("oom-kill:", ERROR)),
};

/* By a hash of a word's first three bytes in any case: whether a level or phrase may start so. */
enum { BEGINNING_BITS = 12 };
static bool beginnings[1 << BEGINNING_BITS];

static inline bool *beginning_of(const char *word)
{
	uint16_t pair;

	memcpy(&pair, word, sizeof(pair));

	uint32_t bytes = pair | (uint8_t)word[2] << 16;

	return &beginnings[(bytes & 0x1f1f1f) * 0x9e3779b1 >> (32 - BEGINNING_BITS)];
}

static void note_beginnings(const struct named_level *row)
{
	for (; row && row->name.len; row++)
		if (row->name.len > 1)
			*beginning_of(row->name.ptr) = true;
}

__attribute__((constructor)) static void note_all_beginnings(void)
{
	for (size_t i = 0; i < COUNT_OF(words); i++)
		note_beginnings(words[i]);
	for (size_t i = 0; i < COUNT_OF(phrases); i++)
		note_beginnings(phrases[i]);
}

enum level level_from_word(struct slice word)
{
	if (!word.len || word.len > LONGEST_WORD || !is_letter(*word.ptr))
		return LEVEL_UNKNOWN;
	if (word.len > 2 && !*beginning_of(word.ptr))
		return LEVEL_UNKNOWN;
	if (word.len == 6 && is_digit(word.ptr[5])) /* debug2, trace8 */
		word.len--;
	for (const struct named_level *row = words[to_lower(*word.ptr) - 'a']; row && row->name.len;
	     row++)
		if (row->name.len == word.len && slice_eq_nocase(word, row->name))
			return row->level;
	return LEVEL_UNKNOWN;
}

enum level level_from_priority(uint64_t priority)
{
	static const enum level levels[] = { LEVEL_FATAL,   LEVEL_FATAL, LEVEL_FATAL, LEVEL_ERROR,
					     LEVEL_WARNING, LEVEL_INFO,  LEVEL_INFO,  LEVEL_DEBUG };

	return levels[priority % 8];
}

/* A word of a message, with all that precedes and follows it. */
struct marker_place {
	struct slice before, word, after;
};

static char last_of(struct slice s)
{
	return (char)(s.len ? s.ptr[s.len - 1] : ' ');
}

static char first_of(struct slice s)
{
	return (char)(s.len ? *s.ptr : ' ');
}

static struct slice without_last_spaces(struct slice s)
{
	while (s.len && s.ptr[s.len - 1] == ' ')
		s.len--;
	return s;
}

/* Whether the text ends with something other than a word of a sentence or a count. */
static bool ends_field(struct slice text)
{
	text = without_last_spaces(text);
	return !text.len || slice_has(S(":]|>)*-#!\t\r"), last_of(text));
}

/*
 * Whether the text stops in the middle of a sentence. A single word after a field is no sentence,
 * since it may be a program's name.
 */
static bool ends_in_sentence(struct slice text)
{
	text = without_last_spaces(text);

	const char *end = slice_end(text);

	while (is_letter(last_of(text)))
		text.len--;

	struct slice word = slice_between(slice_end(text), end);

	return word.len && last_of(text) == ' ' &&
	       (!ends_field(text) || slice_eq_nocase(word, S("no")));
}

static bool is_capitals(struct slice word)
{
	for (size_t i = 0; i < word.len; i++)
		if (word.ptr[i] >= 'a')
			return false;
	return true;
}

/* Whether the text ends with the key of a level's field, as in `level=` or `"severity": "`. */
static bool is_level_value(struct slice before)
{
	static const char *const keys[] = { "level", "lvl", "severity", "levelname" };

	slice_chop(&before, S("\""));
	before = without_last_spaces(before);
	if (!slice_chop(&before, S("=")) && !slice_chop(&before, S("\":")))
		return false;
	for (size_t i = 0; i < sizeof(keys) / sizeof(*keys); i++) {
		struct slice key = slice_of(keys[i]);

		if (before.len >= key.len &&
		    slice_eq_nocase(slice_from(before, before.len - key.len), key)) {
			char lead = last_of(slice_head(before, before.len - key.len));

			/* A URL's query is the client's text. */
			return !is_word(lead) && lead != '?' && lead != '&';
		}
	}
	return false;
}

/* [warn], [ INFO ], <err> and Apache's [core:error]. */
static bool is_bracketed(const struct marker_place *at)
{
	struct slice before = without_last_spaces(at->before);
	char close = first_of(slice_trim(slice_head(at->after, 8)));

	if (close == ']' && slice_chop(&before, S(":")))
		while (is_word(last_of(before)))
			before.len--;

	char open = last_of(before);

	slice_chop(&before, S("["));
	return (open == '[' && close == ']' && !is_word(last_of(before))) ||
	       (open == '<' && close == '>');
}

/* `error: 0` reports a count or a status, and no error. */
static bool reports_nothing(struct slice after)
{
	struct slice value = slice_trim(slice_from(after, 1));

	return slice_eq(value, S("0")) || slice_starts(value, S("0,")) ||
	       slice_eq_nocase(value, S("none"));
}

/* A cell in capitals, in a row whose time was followed by the same delimiter. */
static bool is_cell(const struct marker_place *at)
{
	char delimiter = first_of(at->before);

	return (delimiter == ',' || delimiter == ';') && last_of(at->before) == delimiter &&
	       first_of(at->after) == delimiter && is_capitals(at->word);
}

/* GPFS's [E], straight after the time or after its own name. Elsewhere [X] is a tick. */
static enum level level_of_gpfs_tag(const struct marker_place *at)
{
	if (!slice_ends(at->before, S(" [")) || !slice_starts(at->after, S("] ")) ||
	    !(slice_eq(at->before, S(": [")) || slice_find(at->before, S("mmfs")) ||
	      slice_find(at->before, S("GPFS: "))))
		return LEVEL_UNKNOWN;
	if (slice_has(S("ACX"), *at->word.ptr))
		return LEVEL_FATAL;
	return *at->word.ptr == 'N' ? LEVEL_INFO : level_from_word(at->word);
}

/* PyTorch's `[E socket.cpp:464]`. */
static bool is_before_source_line(const struct marker_place *at)
{
	struct slice rest = slice_from(at->after, 1);
	struct slice place = slice_take_until_space(&rest);

	if (last_of(at->before) != '[' || !slice_starts(at->after, S(" ")) ||
	    *at->word.ptr >= 'a' || !slice_chop(&place, S("]")) || !is_digit(last_of(place)))
		return false;
	while (is_digit(last_of(place)))
		place.len--;
	return last_of(place) == ':' && slice_has(place, '.');
}

/* Flux's `broker.err[0]:`, with a rank. */
static bool is_after_service(const struct marker_place *at)
{
	struct slice rest = at->after;

	return last_of(at->before) == '.' && slice_skip(&rest, S("[")) &&
	       slice_take_digits(&rest).len && slice_starts(rest, S("]:"));
}

/* The digit in a switch's `%LINK-3-UPDOWN:`, which is syslog's severity. */
static enum level level_of_mnemonic(const struct marker_place *at)
{
	struct slice before = at->before;

	if (first_of(at->after) != ':' || !slice_chop(&before, S("-")) || last_of(before) < '0' ||
	    last_of(before) > '7')
		return LEVEL_UNKNOWN;

	char severity = before.ptr[--before.len];

	if (!slice_chop(&before, S("-")))
		return LEVEL_UNKNOWN;
	while (is_word(last_of(before)) || last_of(before) == '-')
		before.len--;
	return last_of(before) == '%' ? level_from_priority((uint64_t)(severity - '0'))
				      : LEVEL_UNKNOWN;
}

/* Whether a word that names a level is used as one here, going by what stands around it. */
static bool is_marker(const struct marker_place *at)
{
	char previous = last_of(at->before);
	char next = first_of(at->after);

	if (is_level_value(at->before))
		return true;
	if (at->word.len < 3)
		return is_before_source_line(at);
	if (is_bracketed(at) || is_cell(at) || is_after_service(at))
		return true;
	if (next == ':' && (slice_starts(at->after, S("::")) || reports_nothing(at->after)))
		return false;
	if (!is_capitals(at->word))
		return next == ':' && ends_field(at->before) && previous != '-';
	if (!is_space(previous) && !slice_has(S("[|:]*"), previous))
		return previous == '-' && next == '-';
	if (next == ':')
		return true;
	return (is_space(next) || slice_has(S("|[]!*"), next)) && !ends_in_sentence(at->before) &&
	       !slice_starts(at->after, S(" ="));
}

/* ValueError:, java.io.IOException:, UserWarning: */
static enum level level_of_exception(const struct marker_place *at)
{
	struct slice before = at->before;
	struct slice kind = at->word;
	enum level level = LEVEL_ERROR;

	if (slice_chop(&kind, S("Warning")))
		level = LEVEL_WARNING;
	else if (!slice_chop(&kind, S("Error")) && !slice_chop(&kind, S("Exception")))
		return LEVEL_UNKNOWN;
	while (is_word(last_of(before)) || last_of(before) == '.')
		before.len--;
	return ends_field(before) && !reports_nothing(at->after) ? level : LEVEL_UNKNOWN;
}

static enum level level_at(const struct marker_place *at)
{
	struct slice text = slice_between(at->word.ptr, slice_end(at->after));
	enum level level = level_from_word(at->word);

	if (last_of(at->before) == '-' && level_of_mnemonic(at))
		return level_of_mnemonic(at);
	if (level && is_marker(at))
		return level;
	if (at->word.len == 1)
		return level_of_gpfs_tag(at);
	for (const struct named_level *row = phrases[*text.ptr & 127]; row && row->name.len; row++)
		if (text.ptr[1] == row->name.ptr[1] && slice_starts(text, row->name))
			return row->level;
	if (slice_starts(at->after, S(": ")) && at->word.len > 7)
		return level_of_exception(at);
	if (slice_eq(at->word, S("Fatal")) && ends_field(at->before) &&
	    slice_starts(at->after, S(" error")))
		return LEVEL_FATAL;
	return LEVEL_UNKNOWN;
}

/*
 * A quick test before level_at(). A marker in lower case touches punctuation, unless it starts one
 * of the kernel's phrases.
 */
static bool may_be_marker(const struct marker_place *at)
{
	char previous = last_of(at->before);
	char next = first_of(at->after);

	return *at->word.ptr < 'a' || next == ':' || next == ']' || next == '>' ||
	       (previous == '.' && next == '[') || previous == '=' || previous == '"' ||
	       previous == '[' || slice_eq(at->word, S("invoked")) ||
	       slice_eq(at->word, S("kernel")) || slice_eq(at->word, S("oom")) ||
	       slice_starts(at->after, S(" ]"));
}

/*
 * Gives a bit for each of up to 64 bytes that is a hint: a byte of a word in which level_at() may
 * find a level. Reads two bytes before them, and up to a vector and two bytes after.
 */
static inline uint64_t hints_at(const char *text, size_t len)
{
	uint64_t starts = 0;
	uint64_t hints = 0;

	for (size_t i = 0; i < MIN(len, 64); i += LANES) {
		const char *at = text + i;
		byte_lanes previous = lanes_at(at - 1);
		byte_lanes next = lanes_at(at + 1);
		lane_flags letter = lanes_between(lanes_at(at) | 0x20, 'a', 'z');
		lane_flags start = letter & ~lanes_of_words(previous);
		lane_flags mnemonic = (previous == '-') & lanes_between(lanes_at(at - 2), '0', '7');
		/* As Error, Warning and Exception end. */
		lane_flags exception = letter & (next == ':') & (lanes_at(at + 2) == ' ') &
				       lanes_between(previous, 'n', 'o');

		starts |= (uint64_t)lanes_bits(start) << i;
		hints |= (uint64_t)lanes_bits((start & (mnemonic | ~lanes_of_words(next))) |
					      exception)
			 << i;
	}
	for (; starts; starts &= starts - 1)
		hints |=
			starts & -starts & -(uint64_t)*beginning_of(text + __builtin_ctzll(starts));
	return hints;
}

static struct marker_place place_around(struct slice message, size_t at)
{
	size_t start = at;
	size_t end = at;

	while (start && is_word(message.ptr[start - 1]))
		start--;
	while (end < message.len && is_word(message.ptr[end]))
		end++;
	return (struct marker_place){ { message.ptr, start },
				      { message.ptr + start, end - start },
				      slice_from(message, end) };
}

VECTORISED enum level level_from_markers(struct slice message)
{
	char room[2 + MARKER_REACH + 2 + LANES + 2];
	char *padded = room + 2;
	size_t reach = slice_head(message, MARKER_REACH).len;
	size_t done = 0;

	if (!reach)
		return LEVEL_UNKNOWN;
	room[0] = room[1] = 0;
	memset(mempcpy(padded, message.ptr, slice_head(message, reach + 2).len), 0, LANES + 2);
	for (size_t base = 0; base < reach; base += 64) {
		uint64_t hints = hints_at(padded + base, reach - base);

		/* The last word within reach may have its hint beyond. */
		if (base + 64 == MARKER_REACH && reach == MARKER_REACH &&
		    is_word(padded[reach - 1]))
			hints |= (uint64_t)1 << 63;
		for (; hints; hints &= hints - 1) {
			size_t hint = base + (size_t)__builtin_ctzll(hints);

			if (hint < done)
				continue;

			struct marker_place at = place_around(message, hint);
			enum level level = is_letter(*at.word.ptr) && may_be_marker(&at)
						   ? level_at(&at)
						   : LEVEL_UNKNOWN;

			if (level)
				return level;
			done = message.len - at.after.len;
		}
	}
	return LEVEL_UNKNOWN;
}

#include "text/templates/words.h"

#include "text/templates/mask.h"

#define VERDICT_MAX 16
/* A template keeps at least this many words, unless only fields are masked. */
#define KEPT_WORDS 2
/* The first word mostly says what happened, but that of a longer message may be a name. */
#define LONG_MESSAGE 6

void outline_verdicts(struct interner *verdicts)
{
	struct slice list =
		S("trace debug info notice warn warning err error errors crit critical alert emerg "
		  "severe fatal panic ok okay good bad pass fail fails failed failure success "
		  "successful successfully up down on off online offline true false yes no not "
		  "never cannot without start stop begin end done finish open close closed add "
		  "added remove enable disable connect disconnect mount unmount umount lock unlock "
		  "login logout read write sent lost found allow deny denied accept reject valid "
		  "invalid active inactive available unavailable reachable unreachable healthy "
		  "unhealthy correctable uncorrectable recoverable unrecoverable present absent "
		  "high low above below full empty idle busy drain resume suspend alive dead ready "
		  "abnormal timeout abort complete incomplete");

	for (struct slice word; slice_next(&list, ' ', &word);)
		intern(verdicts, word);
}

static bool in_word(char c)
{
	return is_word(c) || (c & 0x80) || c == '-' || c == '.' || c == '/' || c == '@';
}

/* The length of the word or wildcard with which `text` starts, or 0. */
static size_t word_length(struct slice text)
{
	size_t n = 0;

	if (slice_starts(text, S(WILDCARD)))
		return S(WILDCARD).len;
	if (!is_word(text.ptr[0]) && !(text.ptr[0] & 0x80))
		return 0;
	while (n < text.len && in_word(text.ptr[n]))
		n++;
	while (text.ptr[n - 1] == '.')
		n--;
	return n;
}

/* Looks at each part of a word like link_down or LinkDown. */
static uint32_t find_verdict(struct slice word, const struct interner *verdicts)
{
	while (word.len) {
		char part[VERDICT_MAX];
		size_t n = 0;

		for (; n < word.len && is_letter(word.ptr[n]); n++) {
			if (n && word.ptr[n] <= 'Z' && word.ptr[n - 1] >= 'a')
				break;
			part[n % VERDICT_MAX] = to_lower(word.ptr[n]);
		}

		uint32_t id = n > 1 && n <= VERDICT_MAX
				      ? intern_find(verdicts, (struct slice){ part, n })
				      : INTERN_NONE;

		if (id != INTERN_NONE)
			return id;
		word = slice_from(word, MAX(n, 1));
	}
	return INTERN_NONE;
}

/* Paused, Starting, POST and NODE_FAIL say what happened rather than to whom. */
static bool looks_like_event(struct slice word)
{
	if (word.len > 5 && (slice_ends(word, S("ed")) || slice_ends(word, S("ing"))))
		return true;
	for (size_t i = 0; i < word.len; i++)
		if ((word.ptr[i] < 'A' || word.ptr[i] > 'Z') && word.ptr[i] != '_')
			return false;
	return word.len > 1;
}

/* Whether the text ends with a key whose value is the message's point. */
static bool ends_with_telling_key(struct slice before)
{
	static const char *const keys[] = { "msg",    "message", "event",  "level", "state",
					    "status", "result",  "reason", "action" };

	while (before.len && slice_has(S("\"=: "), slice_end(before)[-1]))
		before.len--;
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		struct slice key = slice_of(keys[i]);

		if (before.len >= key.len &&
		    slice_eq_nocase(slice_from(before, before.len - key.len), key))
			return true;
	}
	return false;
}

static bool is_keyed_value(struct slice before, struct slice after)
{
	if (slice_chop(&before, S("\"")) && !slice_starts(after, S("\"")))
		return false;
	return slice_ends(before, S("=")) || slice_ends(before, S("\":")) ||
	       slice_ends(before, S("\": "));
}

static bool is_cell(struct slice before, struct slice after)
{
	char left = before.len ? slice_end(before)[-1] : '\0';
	char right = after.len ? after.ptr[0] : '\0';
	char separator = left ? left : right;

	return (separator == '|' || separator == ',') && (!right || right == separator) &&
	       !slice_starts(after, S(", "));
}

/* A key, or the function or program that speaks. */
static bool is_label(struct slice word, struct slice after, bool first)
{
	return slice_starts(after, S("=")) || slice_starts(after, S(" =")) ||
	       slice_starts(after, S("\":")) || slice_starts(after, S("()")) ||
	       (first && (slice_starts(after, S("[")) || slice_starts(after, S("(")))) ||
	       (slice_starts(after, S(":")) && (first || slice_has(word, '_')));
}

static void classify(struct outline *o, unsigned i, const struct interner *verdicts)
{
	struct slice before = slice_head(o->text, o->words[i].start);
	struct slice after = slice_from(o->text, o->words[i].end);
	struct slice word = slice_between(slice_end(before), o->text.ptr + o->words[i].end);
	uint32_t verdict = find_verdict(word, verdicts);

	if (o->verdict == INTERN_NONE)
		o->verdict = verdict;
	if (verdict != INTERN_NONE || looks_like_event(word) || is_label(word, after, !i))
		return;

	bool keyed = is_keyed_value(before, after);

	if (keyed && ends_with_telling_key(before))
		return;
	if (keyed || is_cell(before, after))
		o->values |= WORD_BIT(i);
	else if (!i && (o->count < LONG_MESSAGE || word.ptr[0] < 'a'))
		return;
	o->open |= WORD_BIT(i);
}

static uint64_t all_words(const struct outline *o)
{
	return o->count < OUTLINE_WORDS ? WORD_BIT(o->count) - 1 : UINT64_MAX;
}

void outline_parse(struct outline *o, struct slice text, const struct interner *verdicts)
{
	size_t gap = 0;

	memset(o, 0, offsetof(struct outline, words));
	o->text = text;
	o->verdict = INTERN_NONE;
	for (size_t at = 0; at < text.len && o->count < OUTLINE_WORDS;) {
		struct slice word = { text.ptr + at, word_length(slice_from(text, at)) };

		if (!word.len) {
			at++;
			continue;
		}
		o->skeleton = slice_hash(slice_between(text.ptr + gap, word.ptr), o->skeleton);
		if (word.ptr[0] == WILDCARD[0])
			o->wild |= WORD_BIT(o->count);
		gap = at + word.len;
		o->words[o->count] = (struct outline_word){ slice_hash(word, o->count),
							    (uint32_t)at, (uint32_t)gap };
		o->count++;
		at = gap;
	}
	o->form = o->skeleton = slice_hash(slice_from(text, gap), o->skeleton);
	word_each(i, all_words(o) & ~o->wild) {
		o->form += o->words[i].hash;
		classify(o, (unsigned)i, verdicts);
	}
}

bool outline_may_mask(const struct outline *o, uint64_t words)
{
	words &= ~o->wild;
	if (words & ~o->open)
		return false;
	return !(words & ~o->values) ||
	       __builtin_popcountll(all_words(o) & ~o->wild & ~words) >= KEPT_WORDS;
}

uint64_t outline_form_without(const struct outline *o, uint64_t words)
{
	uint64_t form = o->form;

	word_each(i, words & ~o->wild)
		form -= o->words[i].hash;
	return form;
}

void outline_mask(struct outline *o, uint64_t words)
{
	o->form = outline_form_without(o, words);
	o->wild |= words;
	o->open &= ~words;
	o->values &= ~words;
}

void outline_write(const struct outline *o, struct buf *out)
{
	size_t done = 0;

	word_each(i, o->wild) {
		buf_add(out, slice_from(slice_head(o->text, o->words[i].start), done));
		buf_add(out, S(WILDCARD));
		done = o->words[i].end;
	}
	buf_add(out, slice_from(o->text, done));
}

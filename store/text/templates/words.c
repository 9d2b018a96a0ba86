#include "text/templates/words.h"

#include "text/templates/mask.h"

#define VERDICT_MAX 16
/* A template keeps at least this many words, unless only fields are masked. */
#define KEPT_WORDS 2
/* The first word mostly says what happened, but that of a longer message may be a name. */
#define LONG_MESSAGE 6

void template_words_verdicts(struct interner *verdicts)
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

static void classify(struct template_words *w, unsigned i, const struct interner *verdicts)
{
	struct slice before = slice_head(w->text, w->words[i].start);
	struct slice after = slice_from(w->text, w->words[i].end);
	struct slice word = slice_between(slice_end(before), w->text.ptr + w->words[i].end);
	uint32_t verdict = find_verdict(word, verdicts);

	if (w->verdict == INTERN_NONE)
		w->verdict = verdict;
	if (verdict != INTERN_NONE || looks_like_event(word) || is_label(word, after, !i))
		return;

	bool keyed = is_keyed_value(before, after);

	if (keyed && ends_with_telling_key(before))
		return;
	if (keyed || is_cell(before, after))
		w->values |= WORD_BIT(i);
	else if (!i && (w->count < LONG_MESSAGE || word.ptr[0] < 'a'))
		return;
	w->open |= WORD_BIT(i);
}

static uint64_t all_words(const struct template_words *w)
{
	return w->count < TEMPLATE_WORDS_MAX ? WORD_BIT(w->count) - 1 : UINT64_MAX;
}

void template_words_parse(struct template_words *w, struct slice text,
			  const struct interner *verdicts)
{
	size_t gap = 0;

	memset(w, 0, offsetof(struct template_words, words));
	w->text = text;
	w->verdict = INTERN_NONE;
	for (size_t at = 0; at < text.len && w->count < TEMPLATE_WORDS_MAX;) {
		struct slice word = { text.ptr + at, word_length(slice_from(text, at)) };

		if (!word.len) {
			at++;
			continue;
		}
		w->skeleton = slice_hash(slice_between(text.ptr + gap, word.ptr), w->skeleton);
		if (word.ptr[0] == WILDCARD[0])
			w->wild |= WORD_BIT(w->count);
		gap = at + word.len;
		w->words[w->count] = (struct template_word){ slice_hash(word, w->count),
							     (uint32_t)at, (uint32_t)gap };
		w->count++;
		at = gap;
	}
	w->form = w->skeleton = slice_hash(slice_from(text, gap), w->skeleton);
	word_each(i, all_words(w) & ~w->wild) {
		w->form += w->words[i].hash;
		classify(w, (unsigned)i, verdicts);
	}
}

bool template_words_may_mask(const struct template_words *w, uint64_t words)
{
	words &= ~w->wild;
	if (words & ~w->open)
		return false;
	return !(words & ~w->values) ||
	       __builtin_popcountll(all_words(w) & ~w->wild & ~words) >= KEPT_WORDS;
}

uint64_t template_words_form_without(const struct template_words *w, uint64_t words)
{
	uint64_t form = w->form;

	word_each(i, words & ~w->wild)
		form -= w->words[i].hash;
	return form;
}

void template_words_mask(struct template_words *w, uint64_t words)
{
	w->form = template_words_form_without(w, words);
	w->wild |= words;
	w->open &= ~words;
	w->values &= ~words;
}

void template_words_write(const struct template_words *w, struct buf *out)
{
	size_t done = 0;

	word_each(i, w->wild) {
		buf_add(out, slice_from(slice_head(w->text, w->words[i].start), done));
		buf_add(out, S(WILDCARD));
		done = w->words[i].end;
	}
	buf_add(out, slice_from(w->text, done));
}

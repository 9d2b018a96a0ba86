/*
 * Patterns are filed under a hash of their first four characters. A line is passed over once, and
 * at each place only the patterns with that hash are tried.
 */
#include <assert.h>
#include <pthread.h>

#include "jobs/why/wordings.h"

enum { KEY_BYTES = 4, HASH_BITS = 15, MOST_PATTERNS = 2048, NOWHERE = UINT16_MAX };

static struct pattern {
	const char *text; /* after any ^ or \b */
	uint32_t key;
	uint16_t row;
	uint16_t next; /* with the same hash; 0 is none */
	char anchor;
} patterns[MOST_PATTERNS];
static uint16_t first_with_hash[1 << HASH_BITS];

/* Setting this bit folds letters. What else it mixes up, matches() tells apart. */
static uint32_t key_at(const char *text)
{
	uint32_t key;

	memcpy(&key, text, KEY_BYTES);
	return key | 0x20202020;
}

static uint16_t *chain_of(uint32_t key)
{
	return &first_with_hash[key * 2654435761U >> (32 - HASH_BITS)];
}

static void file_patterns(void)
{
	uint16_t count = 1;

	for (size_t row = 0; row < wording_row_count; row++) {
		for (const char *const *each = wording_rows[row].patterns; *each; each++) {
			const char *text = *each + (**each == '^' || **each == '\b');

			assert(count < MOST_PATTERNS && strcspn(text + 1, "#\b$") >= KEY_BYTES - 1);
			patterns[count] = (struct pattern){ text, key_at(text), (uint16_t)row,
							    *chain_of(key_at(text)), **each };
			*chain_of(key_at(text)) = count++;
		}
	}
}

/* A copy of the line between spaces. */
struct padded_line {
	char text[LONGEST_WORDED + 2];
	const char *end;
	/* A digit in a pattern matches every digit; in a harmless pattern, none. */
	bool any_number, is_harmless;
};

static bool is_alike(const struct padded_line *line, char wanted, char found)
{
	if (line->any_number && is_digit(wanted))
		return is_digit(found) && !line->is_harmless;
	return wanted == found || wanted == to_lower(found);
}

/* Where the pattern's part up to its next `*` ends, or NULL. Moves *pattern past that part. */
static const char *match_part(const struct padded_line *line, const char **pattern, const char *at,
			      size_t plain)
{
	const char *p = *pattern;

	for (; *p && (plain || *p != '*'); p++, plain -= plain > 0) {
		if (at == line->end)
			return NULL;
		if (*p == '\b' || *p == '$') {
			if (*p == '$' ? at + 1 != line->end : is_word(at[-1]) && is_word(*at))
				return NULL;
		} else if (*p == '#' && !plain && is_digit(*at)) {
			while (is_digit(*at))
				at++;
		} else if (!is_alike(line, *p, *at++)) {
			return NULL;
		}
	}
	*pattern = p;
	return at;
}

/* Where the match ends, or NULL. A `*` takes as little as it can, and at most about a row. */
static const char *matches(const struct padded_line *line, const struct pattern *pattern,
			   const char *at)
{
	enum { LONGEST_GAP = 240 };
	const char *rest = pattern->text;

	if (pattern->anchor == '^' ? at > line->text + 1
				   : pattern->anchor == '\b' && at > line->text && is_word(at[-1]))
		return NULL;
	at = match_part(line, &rest, at, KEY_BYTES);
	while (at && *rest++) {
		const char *last = at + MIN(line->end - at, LONGEST_GAP);
		const char *end = NULL;

		for (; !end && at < last; at++)
			if (*rest == to_lower(*at) || *rest == *at || *rest < ' ' || *rest == '#' ||
			    is_digit(*rest))
				end = match_part(line, &rest, at, 0);
		at = end;
	}
	return at;
}

struct wording_hit {
	uint16_t row, start, end;
};

/* Of all the matches in a line, those that can decide. */
struct wording_hits {
	struct wording_hit role, cause;
	uint16_t mild_at, error_at; /* where the first of each starts */
	bool is_fatal, is_progress;
};

static void note_hit(struct wording_hits *hits, struct wording_hit hit)
{
	const struct wording_row *row = &wording_rows[hit.row];

	if (row->role == ROLE_PROGRESS) {
		hits->is_progress = true;
		return;
	}
	if (row->role == ROLE_MILD) {
		hits->mild_at = MIN(hits->mild_at, hit.start);
		return;
	}
	hits->is_fatal |= row->role == ROLE_FATAL;
	if (row->role > ROLE_HINT)
		hits->error_at = MIN(hits->error_at, hit.start);
	if (row->role != ROLE_HINT && hit.row < hits->role.row)
		hits->role = hit;
	if (row->cause && hit.row < hits->cause.row)
		hits->cause = hit;
}

static struct wording_hits find_hits(struct slice text, bool any_number)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct wording_hits hits = { { NOWHERE }, { NOWHERE }, NOWHERE, NOWHERE };
	struct padded_line line;

	pthread_once(&once, file_patterns);
	text = slice_head(text, LONGEST_WORDED);
	if (!text.len)
		return hits;
	memcpy(line.text + 1, text.ptr, text.len);
	line.text[0] = line.text[text.len + 1] = ' ';
	line.end = line.text + text.len + 2;
	line.any_number = any_number;
	/* Nothing overrules the first row. */
	for (const char *at = line.text; at + KEY_BYTES <= line.end && hits.role.row; at++) {
		uint32_t key = key_at(at);

		for (uint16_t i = *chain_of(key); i; i = patterns[i].next) {
			if (patterns[i].key != key)
				continue;
			line.is_harmless = wording_rows[patterns[i].row].role == ROLE_HARMLESS;

			const char *end = matches(&line, &patterns[i], at);

			if (end)
				note_hit(&hits,
					 (struct wording_hit){ patterns[i].row,
							       (uint16_t)MAX(at - line.text - 1, 0),
							       (uint16_t)(end - line.text - 1) });
		}
	}
	return hits;
}

/* glog and PyTorch give the level as a first letter: `W0301 10:59:00`, `[I socket.cpp:7]`. */
static bool has_mild_letter(struct slice text)
{
	bool bracketed = slice_skip(&text, S("["));

	return (slice_skip(&text, S("W")) || slice_skip(&text, S("I"))) &&
	       (slice_take_digits(&text).len >= 3 || bracketed) && slice_starts(text, S(" "));
}

static struct meaning worded(struct slice text, enum role role, enum cause cause,
			     struct wording_hit hit)
{
	return (struct meaning){ role, cause, slice_from(slice_head(text, hit.end), hit.start) };
}

static struct meaning judge_hits(struct slice text, struct wording_hits hits)
{
	struct meaning plain = { hits.is_progress ? ROLE_PROGRESS : ROLE_WORK,
				 .mark = slice_head(text, 0) };
	enum role role = hits.role.row == NOWHERE ? ROLE_HINT : wording_rows[hits.role.row].role;

	if (has_mild_letter(text))
		hits.mild_at = 0;
	if (role == ROLE_HARMLESS && hits.is_progress)
		return plain;
	if (role == ROLE_CONSEQUENCE && hits.mild_at < hits.error_at)
		return plain;
	if (role < ROLE_HINT || role > ROLE_HEADER)
		return worded(text, role, wording_rows[hits.role.row].cause, hits.role);
	if (hits.cause.row == NOWHERE || hits.mild_at < MIN(hits.error_at, hits.cause.start))
		return plain;
	/* As in `epoch 3: test error 0.1`. */
	if (role == ROLE_HINT && hits.is_progress &&
	    wording_rows[hits.cause.row].cause == CAUSE_PROGRAM_ERROR)
		return plain;
	if (role == ROLE_ERROR && hits.is_fatal)
		role = ROLE_FATAL;
	return worded(text, role, wording_rows[hits.cause.row].cause, hits.cause);
}

struct meaning meaning_of(struct slice text)
{
	return judge_hits(text, find_hits(text, false));
}

enum role role_for_any_numbers(struct slice text)
{
	return judge_hits(text, find_hits(text, true)).role;
}

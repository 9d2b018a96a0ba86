#include "jobs/why/inquiry.h"

#include "jobs/lines.h"

enum { BRIEF_BYTES = 120, LAST_WORDS = 3 };

struct slice brief(struct slice text)
{
	size_t len = MIN(text.len, BRIEF_BYTES);

	while (len && len < text.len && (text.ptr[len] & 0xc0) == 0x80)
		len--;

	const char *lf = len ? memchr(text.ptr, '\n', len) : NULL;

	return slice_trim(lf ? slice_between(text.ptr, lf) : slice_head(text, len));
}

bool blame(struct inquiry *q, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	buf_vprintf(&q->verdict->words, fmt, args);
	va_end(args);
	return true;
}

void note(struct inquiry *q, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	buf_vprintf(&q->verdict->notes, fmt, args);
	va_end(args);
	buf_addc(&q->verdict->notes, '\n');
}

struct clue *first_clue(const struct clues *clues, enum log_pattern pattern)
{
	vec_each(clue, clues)
		if ((*clue)->pattern == pattern)
			return *clue;
	return NULL;
}

struct clue *last_clue(const struct clues *clues, enum log_pattern pattern)
{
	for (size_t i = clues->len; i--;)
		if (clues->at[i]->pattern == pattern)
			return clues->at[i];
	return NULL;
}

struct clue *last_fault(const struct inquiry *q, enum fault_kind kind)
{
	for (size_t i = q->nodes.len; i--;)
		if (q->nodes.at[i]->fault.kind == kind)
			return q->nodes.at[i];
	return NULL;
}

bool cite(struct inquiry *q, struct clue *clue)
{
	if (!clue || clue->private)
		return clue;
	vec_each(cited, &q->verdict->cited)
		if ((*cited)->line == clue->line)
			return true;
	vec_push(&q->verdict->cited, clue);
	return true;
}

bool cite_pattern(struct inquiry *q, enum log_pattern pattern)
{
	bool logged = false;

	vec_each(clue, &q->logs) {
		if ((*clue)->pattern != pattern)
			continue;
		logged = cite(q, *clue);
		if (!(*clue)->private)
			break;
	}
	return cite(q, first_clue(&q->output, pattern)) || logged;
}

static bool is_own_word(const struct clue *clue)
{
	return clue->pattern != PATTERN_TASK_EXIT && clue->pattern != PATTERN_SRUN &&
	       clue->pattern != PATTERN_ROUTINE;
}

static bool is_own_error(const struct clue *clue)
{
	return is_own_word(clue) &&
	       (clue->level >= LEVEL_ERROR ||
		(clue->pattern >= PATTERN_GPU_SYMPTOM && clue->pattern <= PATTERN_ERROR));
}

/* The last few that fit and differ, in their order. */
static bool cite_last(struct inquiry *q, bool (*fits)(const struct clue *clue))
{
	struct clue *chosen[LAST_WORDS];
	size_t count = 0;

	for (size_t i = q->output.len; i-- && count < LAST_WORDS;) {
		bool wanted = fits(q->output.at[i]);

		for (size_t k = 0; k < count; k++)
			wanted &= !slice_eq(chosen[k]->text, q->output.at[i]->text);
		if (wanted)
			chosen[count++] = q->output.at[i];
	}
	for (size_t k = count; k--;)
		cite(q, chosen[k]);
	return count;
}

void cite_last_words(struct inquiry *q)
{
	if (cite_last(q, is_own_error))
		note(q, "The last errors that it printed are below.");
	else if (cite_last(q, is_own_word))
		note(q, "Its output ends with no clear error; the last of it is below.");
	else if (!job_has_claim(q->job, CLAIM_OUTPUT))
		note(q, "No output of it is stored that could tell more.");
	cite(q, first_clue(&q->output, PATTERN_TASK_EXIT));
}

bool is_near_end(const struct inquiry *q, int64_t time, int64_t seconds)
{
	return time == TIME_NONE || q->numbers[JOB_END] == JOB_UNKNOWN ||
	       time >= q->numbers[JOB_END] - seconds * MICROS;
}

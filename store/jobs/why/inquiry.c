#include "jobs/why/inquiry.h"

enum { BRIEF_BYTES = 120 };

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

void advise(struct inquiry *q, const char *advice)
{
	q->verdict->advice = advice;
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
		if ((*cited)->line == clue->line && slice_eq((*cited)->text, clue->text))
			return true;
	vec_push(&q->verdict->cited, clue);
	return true;
}

bool cite_root(struct inquiry *q, struct clue *clue)
{
	if (clue && !clue->private)
		q->verdict->root_clue = clue;
	return cite(q, clue);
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
	return logged;
}

void go_by_text(struct inquiry *q, enum job_text field)
{
	if (q->facts->texts[field].len && q->ground_count < MOST_GROUNDS)
		q->grounds[q->ground_count++] = (struct ground){ true, (int)field };
}

void go_by_number(struct inquiry *q, enum job_number field)
{
	if (q->numbers[field] != JOB_UNKNOWN && q->ground_count < MOST_GROUNDS)
		q->grounds[q->ground_count++] = (struct ground){ false, (int)field };
}

bool is_near_end(const struct inquiry *q, int64_t time, int64_t seconds)
{
	return time == TIME_NONE || q->numbers[JOB_END] == JOB_UNKNOWN ||
	       time >= q->numbers[JOB_END] - seconds * MICROS;
}

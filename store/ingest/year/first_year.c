/* Counts the New Years in a log without years, as its mtime dates only its last line. */
#include "ingest/year/first_year.h"

#include "ingest/pipeline/batch.h"

enum { STEP = 256 << 10, LONGEST_LINE = 1 << 20 };

struct year_survey {
	const struct feed *feed;
	struct years years; /* counted from the first line's */
	struct years never_late;
	struct stamp last;
	struct stamp overtaker; /* the last line before one that came late across New Year */
	int overtaker_year;
	uint64_t yearless;
	char hour[32]; /* the last line that was read, up to its minutes */
	size_t hour_len;
};

/* Lines that begin alike up to there are from the same hour, and need not be read. */
static void note_hour(struct year_survey *s, struct slice header)
{
	struct slice rest = slice_head(header, sizeof(s->hour));
	struct slice lead;
	bool found = slice_cut(&rest, ':', &lead) && lead.len > strlen("1-1 00") && rest.len &&
		     is_digit(*rest.ptr) && is_digit(lead.ptr[lead.len - 1]);

	s->hour_len = found ? lead.len + 1 : 0;
	memcpy(s->hour, header.ptr, s->hour_len);
}

static void step(struct year_survey *s, const struct stamp *stamp)
{
	uint32_t second = year_second(stamp);
	int year = s->years.year;
	int gap = s->never_late.year - year;

	if (!s->yearless++) {
		s->years.second = second;
		s->never_late = (struct years){ .second = second, .is_never_late = true };
	}
	years_step(&s->years, second);
	years_step(&s->never_late, second);
	if (s->never_late.year - s->years.year > gap) {
		s->overtaker = s->last;
		s->overtaker_year = year;
	}
	s->last = *stamp;
}

/* Returns the bytes after the last LF. */
static struct slice survey_lines(struct year_survey *s, struct slice text)
{
	struct sink silent = { .floor = INT64_MAX };

	for (struct slice line, rest = text; slice_cut(&rest, '\n', &line); text = rest) {
		struct line_info info = { 0 };

		if (s->hour_len && slice_starts(line, (struct slice){ s->hour, s->hour_len }))
			continue;
		s->feed->plan.parser->parse(s->feed->parser_state, line, &info, &silent);
		if (info.stamp.kind != STAMP_YEARLESS)
			continue;
		step(s, &info.stamp);
		note_hour(s, slice_head(line, info.head_len));
	}
	return text;
}

static void survey_input(struct year_survey *s, struct input *in)
{
	AUTO_BUF text = { 0 };
	struct error ignored;
	ssize_t n = input_rewind(in, 0, &ignored) < 0 ? 0 : 1;

	while (n > 0) {
		n = input_read(in, buf_room(&text, STEP), STEP, &ignored);
		text.len += n > 0 ? (size_t)n : 0;
		/* The time is near the start, so a giant line need not be held whole. */
		if (n <= 0 || text.len > LONGEST_LINE)
			buf_addc(&text, '\n');
		buf_consume(&text, text.len - survey_lines(s, buf_slice(&text)).len);
	}
}

void survey_years(struct input *in, struct feed *feed, struct slice head)
{
	struct year_survey s = { feed };
	int64_t mtime = feed->info.mtime;
	IN_ZONE(feed->zone);

	if (!feed->plan.parser)
		return;
	survey_lines(&s, head);
	if (!s.yearless)
		return;
	s = (struct year_survey){ feed };
	survey_input(&s, in);
	if (!s.yearless)
		return;

	int last_year = latest_year(&s.last, mtime);
	int first_year = last_year - s.years.year;

	/* Nothing is written after the mtime, so the log was silent from January to December. */
	feed->years.is_never_late = s.overtaker.kind && latest_year(&s.overtaker, mtime) <
								first_year + s.overtaker_year;
	feed->first_year = feed->years.is_never_late ? last_year - s.never_late.year : first_year;
}

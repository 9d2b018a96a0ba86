/* Counts the New Years in a log without years, as its mtime dates only its last line. */
#include "ingest/session.h"

enum { STEP = 256 << 10, LONGEST_LINE = 1 << 20 };

struct survey {
	const struct feed *feed;
	struct years years; /* counted from the first line's */
	struct stamp last;
	uint64_t yearless;
	char hour[32]; /* the last line that was read, up to its minutes */
	size_t hour_len;
};

/* Lines that begin alike up to there are from the same hour, and need not be read. */
static void note_hour(struct survey *s, struct slice header)
{
	struct slice rest = slice_head(header, sizeof(s->hour));
	struct slice lead;
	bool found = slice_cut(&rest, ':', &lead) && lead.len > strlen("1-1 00") && rest.len &&
		     is_digit(*rest.ptr) && is_digit(lead.ptr[lead.len - 1]);

	s->hour_len = found ? lead.len + 1 : 0;
	memcpy(s->hour, header.ptr, s->hour_len);
}

/* Returns the bytes after the last LF. */
static struct slice survey_lines(struct survey *s, struct slice text)
{
	struct sink silent = { .floor = INT64_MAX };

	for (struct slice line, rest = text; slice_cut(&rest, '\n', &line); text = rest) {
		struct line_info info = { 0 };

		if (s->hour_len && slice_starts(line, (struct slice){ s->hour, s->hour_len }))
			continue;
		s->feed->plan.parser->parse(s->feed->parser_state, line, &info, &silent);
		if (info.stamp.kind != STAMP_YEARLESS)
			continue;
		if (!s->yearless++)
			s->years.second = year_second(&info.stamp);
		years_step(&s->years, year_second(&info.stamp));
		s->last = info.stamp;
		note_hour(s, slice_head(line, info.head_len));
	}
	return text;
}

static void survey_input(struct survey *s, struct input *in)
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

int survey_first_year(struct input *in, const struct feed *feed, struct slice head)
{
	struct survey s = { feed };

	if (!feed->plan.parser)
		return 0;
	survey_lines(&s, head);
	if (!s.yearless)
		return 0;
	s = (struct survey){ feed };
	survey_input(&s, in);
	return s.yearless ? latest_year(&s.last, feed->mtime) - s.years.year : 0;
}

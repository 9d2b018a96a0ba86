#include "ingest/year/survey.h"

#include "formats/logs/common.h"
#include "ingest/pipeline/batch.h"

enum {
	STEP = 64 << 10,
	LONGEST_LINE = 1 << 20,
	LONGEST_LEAP = 16 * STEP,
	SAMPLE = 4 << 10,
};

struct year_survey {
	const struct feed *feed;
	struct log_days days;
	struct log_day *day; /* of the last line with a time */
	uint64_t offset;     /* of the next line, from the start of the stretch */
	uint64_t day_since;  /* from here on, all lines have been of that day */
	char hour[32];       /* the last line that was parsed, up to its minutes */
	size_t hour_len;
};

static void survey_release(struct year_survey *s)
{
	log_days_release(&s->days);
}

static struct line_info parse(const struct feed *feed, struct slice line)
{
	struct sink silent = { .floor = INT64_MAX };
	struct line_info info = { 0 };

	feed_parse(feed, line, &info, &silent);
	return info;
}

/* The first time without a year among whole lines, or a stamp of another kind. */
static struct stamp first_yearless(const struct feed *feed, struct slice text)
{
	struct stamp stamp = { .kind = STAMP_NONE };

	if (!log_has_clock(text, text.len))
		return stamp;
	for (struct slice line; stamp.kind != STAMP_YEARLESS && slice_cut(&text, '\n', &line);)
		if (log_has_clock(line, line.len))
			stamp = parse(feed, line).stamp;
	return stamp;
}

/* Keeps the header up to its minutes. Lines that begin the same way need not be parsed. */
static void note_hour(struct year_survey *s, struct slice header)
{
	struct slice rest = slice_head(header, sizeof(s->hour));
	struct slice lead;
	bool found = slice_cut(&rest, ':', &lead) && lead.len > strlen("1-1 00") && rest.len &&
		     is_digit(*rest.ptr) && is_digit(lead.ptr[lead.len - 1]);

	s->hour_len = found ? lead.len + 1 : 0;
	memcpy(s->hour, header.ptr, s->hour_len);
}

/* Makes s->day the line's, and returns false if it has none. */
static bool find_day(struct year_survey *s, struct slice line)
{
	if (s->hour_len && slice_starts(line, (struct slice){ s->hour, s->hour_len }))
		return true;

	struct line_info info = parse(s->feed, line);

	if (info.stamp.kind != STAMP_YEARLESS)
		return false;

	uint32_t second = year_second(&info.stamp);

	if (!s->day || s->day->last / DAY != second / DAY)
		s->day_since = s->offset;
	s->day = log_days_add(&s->days, second, s->offset);
	note_hour(s, slice_head(line, info.head_len));
	return true;
}

/* Returns the bytes after the last LF. */
static struct slice survey_lines(struct year_survey *s, struct slice text)
{
	for (struct slice line, rest = text; slice_cut(&rest, '\n', &line); text = rest) {
		bool has_day = find_day(s, line);

		s->offset += line.len + 1;
		if (has_day) {
			s->day->lines++;
			s->day->end = s->offset;
		}
	}
	return text;
}

/*
 * A busy day need not be read whole: if a line further on is of the same day, those between are
 * too, or else strays. Moves s->offset to such a line, and returns whether there is one.
 */
static bool leap(struct year_survey *s, const struct input *in, uint64_t start)
{
	char sample[SAMPLE];
	uint64_t length = s->day ? MIN(s->day->end - s->day_since, LONGEST_LEAP) : 0;

	for (; length >= STEP / 2 && input_plain_size(in); length /= 2) {
		struct slice text = { sample, input_read_at(in, start + s->offset + length, sample,
							    SAMPLE) };
		struct slice partial;
		struct stamp stamp = slice_cut(&text, '\n', &partial)
					     ? first_yearless(s->feed, text)
					     : (struct stamp){ 0 };

		if (stamp.kind == STAMP_YEARLESS &&
		    year_second(&stamp) / DAY == s->day->last / DAY) {
			s->offset += length + partial.len + 1;
			return true;
		}
	}
	return false;
}

static void survey_input(struct year_survey *s, struct input *in, uint64_t start)
{
	AUTO_BUF text = { 0 };
	struct error ignored;
	size_t step = STEP;
	ssize_t n = input_rewind(in, start, &ignored) < 0 ? 0 : 1;

	while (n > 0) {
		n = input_read(in, buf_room(&text, step), step, &ignored);
		text.len += n > 0 ? (size_t)n : 0;

		/* The time is near the start, so a giant line need not be held whole. */
		bool is_cut = text.len > LONGEST_LINE;

		if (is_cut || (n <= 0 && !in->may_grow))
			buf_addc(&text, '\n');
		buf_consume(&text, text.len - survey_lines(s, buf_slice(&text)).len);
		s->offset -= is_cut;
		step = STEP;
		if (n > 0 && leap(s, in, start)) {
			text.len = 0;
			step = SAMPLE;
			n = input_rewind(in, start + s->offset, &ignored) < 0 ? 0 : 1;
		}
	}
}

static struct year_evidence evidence_of(const struct feed *feed)
{
	const struct file_times *times = &feed->times;
	struct year_evidence e = { .year = feed->info.options->year,
				   .mtime = year_time_of(feed->info.mtime),
				   .limit = year_time_of(feed->info.mtime + DAY) };

	if (feed->info.name_date)
		e.named = year_time_of_civil(civil_from_seconds(feed->info.name_date));
	if (times->carry.year) {
		double days = times->first == TIME_NONE
				      ? 0
				      : (double)(times->last - times->first) / MICROS / DAY;

		e.start = carry_year_time(&times->carry);
		e.start_pace = (double)feed->record.lines * PACE_DAYS / MAX(days, PACE_DAYS);
	} else if (e.year) {
		/* --year is the first line's, and the source's later files go on from there. */
		e.start = feed->target->years_end;
	}
	return e;
}

/* Whether the times have no years. For a grown file, its stored part decides. */
static bool lacks_years(const struct feed *feed, struct slice head, uint64_t start)
{
	if (!feed->plan.parser)
		return false;
	if (start >= HEAD_BYTES)
		return feed->times.carry.year;
	return feed->times.carry.year || first_yearless(feed, head).kind == STAMP_YEARLESS;
}

/*
 * A job's output has times from many programs, some with a year and some without. Returns the year
 * time of one in the head that has a year and lies close to the first that has none; or 0.
 */
static int64_t dated_neighbour(const struct feed *feed, struct slice head)
{
	struct stamp first = first_yearless(feed, head);

	for (struct slice line; first.kind == STAMP_YEARLESS && slice_cut(&head, '\n', &line);) {
		struct stamp stamp = parse(feed, line).stamp;

		if ((stamp.kind == STAMP_UTC || stamp.kind == STAMP_LOCAL) &&
		    stamp.seconds > YEAR && stamp.seconds <= feed->info.mtime + DAY &&
		    year_is_near(&first, stamp.seconds))
			return year_time_of(stamp.seconds);
	}
	return 0;
}

void survey_years(struct input *in, struct feed *feed, struct slice head, uint64_t start)
{
	AUTO(survey_release) struct year_survey s = { feed };
	IN_ZONE(feed->zone);
	struct year_evidence evidence = evidence_of(feed);

	if (in && lacks_years(feed, head, start))
		survey_input(&s, in, start);
	if (s.days.list.len && !evidence.named && !start && feed_is_output(feed))
		evidence.named = dated_neighbour(feed, head);
	/* A file that was written at New Year has real lines of that hour. */
	vec_each(day, &s.days.list)
		day->may_be_unset &=
			evidence.limit - latest_until(day->first, evidence.limit) > 2 * DAY;

	int64_t end = year_plan_make(&feed->years, &s.days, &evidence);

	if (s.days.list.len)
		feed->target->years_end = end;
}

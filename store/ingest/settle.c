#include "ingest/settle.h"

#include "base/zone.h"

/* When clocks are set back, a step back of more than this is the second time round. */
enum { LATE_LINE = 2 * MINUTE };

static void start_years(struct feed *feed)
{
	const struct carry *carry = &feed->times.carry;
	int given = feed->info.options->year;

	/* --year is the first line's, and the source's later files go on from there. */
	if (!feed->is_new || (given && feed->target->has_years))
		feed->years = (struct years){ carry->year, carry->year_second };
	else
		feed->first_year = given ? given : feed->first_year;
	if (!feed->years.year && !feed->first_year)
		feed->first_year = given;
}

static int start_file(struct feed *feed, struct writer *writer, struct error *err)
{
	const char *given = feed->info.options->host;
	struct slice host = given ? slice_of(given) : feed->info.name.host;

	feed->started = true;
	if (feed->is_new)
		feed->times.carry = feed->target->carry;
	start_years(feed);
	return host.len ? writer_host(writer, host, &feed->times.carry.host, err) : 0;
}

static struct stamp add_year(struct feed *feed, const struct stamp *stamp)
{
	struct years *years = &feed->years;
	uint32_t second = year_second(stamp);

	if (!years->year)
		*years = (struct years){ feed->first_year ? feed->first_year
							  : latest_year(stamp, feed->mtime),
					 second };
	years_step(years, second);
	feed->target->has_years = true;
	return stamp_in_year(stamp, years->year);
}

static int64_t to_utc(int64_t local, int64_t previous)
{
	int64_t first;
	int64_t second;

	zone_moments(local, &first, &second);
	return first < previous - LATE_LINE && previous < second + HOUR ? second : first;
}

/* Seconds since 1970, or 0 after a warning. */
static uint32_t resolve(struct feed *feed, struct stamp stamp, struct sink *sink)
{
	bool yearless = stamp.kind == STAMP_YEARLESS;

	if (yearless)
		stamp = add_year(feed, &stamp);
	if (stamp.kind == STAMP_IMPOSSIBLE && yearless) {
		sink_warn(sink,
			  "%d has no February 29, so the line has no time; --year sets the year",
			  feed->years.year);
		return 0;
	}
	if (stamp.kind == STAMP_IMPOSSIBLE) {
		sink_warn(sink, "impossible date or time; the line is stored without one");
		return 0;
	}
	if (stamp.kind == STAMP_LOCAL)
		stamp.seconds = to_utc(stamp.seconds, feed->times.carry.seconds);
	if (stamp.seconds > 0 && stamp.seconds <= UINT32_MAX)
		return (uint32_t)stamp.seconds;
	sink_warn(sink, "the time is out of range (1970 to 2106); the line is stored without one");
	return 0;
}

static void settle_time(struct feed *feed, const struct line_info *info,
			struct line_meaning *meaning, struct sink *sink)
{
	struct file_times *times = &feed->times;
	struct carry *carry = &times->carry;

	meaning->borrowed_time = info->stamp.kind == STAMP_NONE;
	if (!meaning->borrowed_time) {
		carry->seconds = resolve(feed, info->stamp, sink);
		carry->nanos = info->stamp.nanos;
		time_span_add(&times->first, &times->last,
			      time_from_columns(carry->seconds, carry->nanos));
	}
	meaning->seconds = carry->seconds;
	meaning->nanos = carry->nanos;
	times->last_untimed = meaning->borrowed_time || !carry->seconds;
	times->untimed += times->last_untimed;
}

int settle_lines(struct batch *batch, struct piece *piece, struct builder *builder,
		 struct writer *writer, struct error *err)
{
	struct feed *feed = piece->feed;
	struct carry *carry = &feed->times.carry;
	struct sink sink = { batch, piece };
	struct slice last_name = S("");
	uint32_t last_host = 0;

	if (!feed->started)
		TRY(start_file(feed, writer, err));
	for (uint32_t i = piece->start; i < piece->start + piece->count; i++) {
		struct line_info *info = &batch->infos[i];
		struct line_meaning meaning = { .host = carry->host, .level = info->level };

		sink.line = i;
		settle_time(feed, info, &meaning, &sink);
		info->stamp = (struct stamp){ meaning.seconds, meaning.nanos, STAMP_UTC };
		if (info->host.len) {
			if (!slice_eq(info->host, last_name))
				TRY(writer_host(writer, info->host, &last_host, err));
			last_name = info->host;
			meaning.host = last_host;
			carry->host = info->host_is_subject ? carry->host : last_host;
		}
		builder_set(builder, i, &meaning);
	}
	carry->year = feed->years.year;
	carry->year_second = feed->years.second;
	feed->target->carry = *carry;
	piece->times = feed->times;
	return 0;
}

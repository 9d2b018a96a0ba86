#include "ingest/pipeline/inherit.h"

#include "base/zone.h"

/* When clocks are set back, a step back of more than this is the second time round. */
enum { LATE_LINE = 2 * MINUTE };

enum { FETCH_AHEAD = 128 }; /* lines, which have left the cache since they were parsed */

static int start_file(struct feed *feed, struct writer *writer, struct error *err)
{
	const char *given = feed->info.options->host;
	struct slice host = given ? slice_of(given) : feed->info.name.host;

	feed->started = true;
	if (feed->is_new) {
		const struct carry *before = &feed->target->carry;

		feed->times.carry = (struct carry){ before->seconds, before->nanos, before->host };
	}
	feed->repeated_time = feed->times.carry.seconds;
	return host.len ? writer_hosts(writer, &host, 1, &feed->times.carry.host, err) : 0;
}

/* Of one of a part's lines, from the part's start. */
static uint64_t offset_of(const struct batch *batch, const struct file_part *part, int64_t line)
{
	return (uint64_t)(batch->lines[line].ptr - batch->lines[part->start].ptr);
}

static int year_of(struct feed *feed, const struct stamp *stamp, const struct sink *sink)
{
	const struct stored_line *was = feed->keeps_years ? &sink->batch->was[sink->line] : NULL;
	struct year_plan *plan = &feed->years;

	if (was && was->has_own_time && was->seconds)
		feed->had_time = was->seconds;
	if (feed->had_time)
		return year_near(stamp, feed->had_time);

	int planned = year_plan_take(plan, year_second(stamp),
				     plan->offset + offset_of(sink->batch, sink->part, sink->line));

	/* Of the programs that print to a job's output, some write the year. */
	if (feed->dated_time && !year_is_near(stamp, feed->dated_time))
		feed->dated_time = 0;
	return feed->dated_time ? year_near(stamp, feed->dated_time) : planned;
}

/* Only a line of the same hour tells which time round it is, so a stray clock does not. */
static int64_t to_utc(struct feed *feed, int64_t local)
{
	int64_t previous = feed->repeated_time;
	int64_t first;
	int64_t second;

	zone_moments(local, &first, &second);
	if (first != second)
		feed->repeated_time =
			first < previous - LATE_LINE && previous < second + HOUR ? second : first;
	return first == second ? first : feed->repeated_time;
}

/* Seconds since 1970, or 0 after a warning. */
static uint32_t resolve(struct feed *feed, struct stamp stamp, struct sink *sink)
{
	int year = stamp.kind == STAMP_YEARLESS ? year_of(feed, &stamp, sink) : 0;

	if (year)
		stamp = stamp_in_year(&stamp, year);
	if (year && stamp.kind == STAMP_IMPOSSIBLE) {
		sink_warn(sink,
			  "%d has no February 29, so the line has no time; --year sets the year",
			  year);
		return 0;
	}
	if (stamp.kind == STAMP_IMPOSSIBLE) {
		sink_warn(sink, "impossible date or time; the line is stored without one");
		return 0;
	}
	if (stamp.kind == STAMP_LOCAL)
		stamp.seconds = to_utc(feed, stamp.seconds);
	if (stamp.seconds > 0 && stamp.seconds <= UINT32_MAX) {
		if ((!year || feed->dated_time) && feed_is_output(feed) &&
		    !feed->info.options->year)
			feed->dated_time = stamp.seconds <= feed->info.mtime + DAY
						   ? (uint32_t)stamp.seconds
						   : 0;
		return (uint32_t)stamp.seconds;
	}
	sink_warn(sink, "the time is out of range (1970 to 2106); the line is stored without one");
	return 0;
}

/* `last` is the latest stamp that was resolved. Busy logs have many lines a second. */
static void settle_time(struct file_times *times, struct parsed_line *line, struct stamp *last,
			struct sink *sink)
{
	struct carry *carry = &times->carry;
	struct stamp stamp = { line->seconds, line->nanos, line->stamp_kind, line->zone };

	if (stamp.kind != STAMP_NONE) {
		if (stamp.seconds != last->seconds || stamp.kind != last->kind ||
		    stamp.zone != last->zone || !carry->seconds)
			carry->seconds = resolve(sink->part->feed, stamp, sink);
		*last = stamp;
		carry->nanos = stamp.nanos;
		time_span_add(&times->first, &times->last,
			      time_from_columns(carry->seconds, carry->nanos));
	}
	line->seconds = line->is_timeless ? 0 : carry->seconds;
	line->nanos = line->is_timeless ? 0 : carry->nanos;
	times->last_untimed = stamp.kind == STAMP_NONE || !carry->seconds;
	times->untimed += times->last_untimed;
}

static void settle_host(struct carry *carry, struct parsed_line *line, const uint32_t *new_ids)
{
	if (line->host_kind == HOST_NEW)
		line->host = new_ids[line->host];
	if (line->host_kind == HOST_UNNAMED)
		line->host = carry->host;
	else if (!line->host_is_subject)
		carry->host = line->host;
}

static void settle_part(struct batch *batch, struct file_part *part, const uint32_t *new_ids)
{
	struct feed *feed = part->feed;
	struct file_times times = feed->times; /* a copy can stay in registers */
	struct carry *carry = &times.carry;
	struct parsed_line *lines = batch->parsed;
	struct sink sink = { batch, part };
	struct stamp last = { .kind = STAMP_NONE };
	IN_ZONE(feed->zone);

	for (uint32_t i = part->start, end = i + part->count; i < end; i++) {
		__builtin_prefetch(&lines[MIN(i + FETCH_AHEAD, end)]);
		sink.line = i;
		settle_time(&times, &lines[i], &last, &sink);
		settle_host(carry, &lines[i], new_ids);
	}

	uint32_t last_line = part->start + part->count - 1;

	feed->years.offset += offset_of(batch, part, last_line) + batch->lines[last_line].len + 1;
	if (feed->years.reached) {
		carry->year = (int32_t)(feed->years.reached / YEAR);
		carry->year_second = (uint32_t)(feed->years.reached % YEAR);
	}
	feed->target->carry = *carry;
	part->times = feed->times = times;
}

int settle_lines(struct batch *batch, struct writer *writer, struct error *err)
{
	uint32_t count = intern_count(&batch->new_hosts);
	AUTO_FREE struct slice *names = xcalloc(count + 1, sizeof(*names));
	AUTO_FREE uint32_t *ids = xcalloc(count + 1, sizeof(*ids));
	uint32_t done = 0;

	for (uint32_t i = 0; i < count; i++)
		names[i] = intern_text(&batch->new_hosts, i);
	vec_each(part, &batch->parts) {
		if (part->feed->is_kept)
			part->feed->target->carry = part->feed->record.times.carry;
		if (!part->count || part->feed->is_kept)
			continue;
		if (!part->feed->started)
			TRY(start_file(part->feed, writer, err));
		if (part->new_hosts > done)
			TRY(writer_hosts(writer, names + done, part->new_hosts - done, ids + done,
					 err));
		done = part->new_hosts;
		settle_part(batch, part, ids);
	}
	return 0;
}

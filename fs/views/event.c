#include "fs/views/event.h"

#include "base/calendar.h"
#include "base/mtime_inputs.h"

enum { HOUR_AT = 11, MINUTE_AT = 14, SECOND_AT = 17, FRACTION_AT = 20 }; /* in a time's text */

int event_read(struct scan *scan, uint32_t line, struct event *out, struct error *err)
{
	const struct extent *extent;
	uint32_t flags;

	TRY(scan_time(scan, line, &out->time, err));
	TRY(scan_value(scan, COLUMN_FLAGS, line, &flags, err));
	TRY(scan_value(scan, COLUMN_HOST, line, &out->host, err));
	TRY(scan_extent_of(scan, line, &extent, err));
	out->level = flags & FLAG_LEVEL;
	out->source = extent->source;
	out->number = extent->number + (line - extent->start);
	return 0;
}

void event_memo_release(struct event_memo *memo)
{
	buf_release(&memo->time);
	buf_release(&memo->source);
}

static void put_pair(char *at, uint32_t value)
{
	at[0] = (char)('0' + value / 10);
	at[1] = (char)('0' + value % 10);
}

static void turn_to_second(struct event_memo *memo, int64_t second)
{
	int32_t offset = zone_offset(second) / MINUTE * MINUTE;
	int64_t day = floor_div(second + offset, DAY);
	uint32_t clock = (uint32_t)(second + offset - day * DAY);

	if (!memo->time.len || day != memo->day || offset != memo->offset) {
		memo->time.len = 0;
		memo->day = day;
		memo->offset = offset;
		time_print(&memo->time, second * MICROS);
	}
	memo->second = second;
	memo->clock = clock;
}

void event_add_time(struct event_memo *memo, struct buf *out, int64_t time)
{
	int64_t second = floor_div(time, MICROS);
	uint32_t micros = (uint32_t)(time - second * MICROS);
	char *at = buf_room(out, TIME_TEXT);

	if (!memo->time.len || second != memo->second)
		turn_to_second(memo, second);
	memcpy(at, memo->time.at, TIME_TEXT);
	put_pair(at + HOUR_AT, memo->clock / HOUR);
	put_pair(at + MINUTE_AT, memo->clock / MINUTE % 60);
	put_pair(at + SECOND_AT, memo->clock % MINUTE);
	put_pair(at + FRACTION_AT, micros / 10000);
	put_pair(at + FRACTION_AT + 2, micros / 100 % 100);
	put_pair(at + FRACTION_AT + 4, micros % 100);
	out->len += TIME_TEXT;
}

int event_name_source(struct event_memo *memo, const struct snapshot *snapshot, uint32_t id,
		      void (*escape)(struct buf *out, struct slice text), struct error *err)
{
	if (memo->source_plus_one == id + 1)
		return 0;

	AUTO_SOURCE source = { 0 };
	MTIME_IGNORE; /* as in source_name() */

	TRY(source_get(snapshot, id, &source, err));
	memo->source.len = 0;
	escape(&memo->source, slice_of(source.name));
	memo->is_journal = !strcmp(source.format, "journal-json");
	memo->source_plus_one = id + 1;
	return 0;
}

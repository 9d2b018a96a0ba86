#include "fs/views/event.h"

#include "base/mtime_inputs.h"

enum { FRACTION_START = 20, FRACTION_DIGITS = 6 };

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

void event_add_time(struct event_memo *memo, struct buf *out, int64_t time)
{
	int64_t second = floor_div(time, MICROS);
	uint32_t micros = (uint32_t)(time - second * MICROS);
	char *at = buf_room(out, TIME_TEXT);

	if (!memo->time.len || second != memo->second) {
		memo->time.len = 0;
		memo->second = second;
		time_print(&memo->time, time);
	}
	memcpy(at, memo->time.at, TIME_TEXT);
	for (int i = FRACTION_DIGITS; i--; micros /= 10)
		at[FRACTION_START + i] = (char)('0' + micros % 10);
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

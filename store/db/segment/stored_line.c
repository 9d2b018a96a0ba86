#include "db/segment/stored_line.h"

static int value_or_zero(struct scan *scan, enum column column, uint32_t line, uint32_t *value,
			 struct error *err)
{
	*value = 0;

	int status = scan_value(scan, column, line, value, err);

	return status == -EIO && scan->salvages ? 0 : status;
}

/* scan->header is the line's, which has just been read. */
static void measure_header(const struct scan *scan, uint32_t flags, struct stored_line *out)
{
	const struct slice header = scan->header.spelled;
	uint16_t digits = (uint16_t)((flags & FLAG_DIGITS) >> FLAG_DIGITS_SHIFT);
	uint32_t gained = 0;

	for (uint32_t at = 0, holes = 0; at < header.len && holes < MAX_HOLES; at++) {
		if ((unsigned char)header.ptr[at] > HOLE_FRACTION)
			continue;
		holes++;

		uint16_t start = (uint16_t)(at + gained);

		if (header.ptr[at] != HOLE_HOST) {
			out->fraction_text = (struct text_place){ start, digits };
			gained += digits + !!(flags & FLAG_ZULU) - 1;
			continue;
		}

		uint16_t len = (uint16_t)intern_text(&scan->snapshot->hosts->names, out->host).len;

		if (!out->host_text.len)
			out->host_text = (struct text_place){ start, len };
		gained += len - 1U;
	}
	out->head_len = (uint16_t)(header.len + gained);
}

int scan_stored_line(struct scan *scan, uint32_t line, struct buf *text, struct stored_line *out,
		     struct error *err)
{
	const struct segment *segment = scan->segment;
	uint32_t header;
	uint32_t flags;

	*out = (struct stored_line){ 0 };
	TRY(scan_line(scan, line, text, err));
	TRY(scan_value(scan, COLUMN_HEADER, line, &header, err));
	TRY(value_or_zero(scan, COLUMN_FLAGS, line, &flags, err));
	TRY(value_or_zero(scan, COLUMN_HOST, line, &out->host, err));
	if (header)
		measure_header(scan, flags, out);
	TRY(value_or_zero(scan, COLUMN_SECONDS, line, &out->seconds, err));
	TRY(value_or_zero(scan, COLUMN_NANOS, line, &out->nanos, err));
	TRY(value_or_zero(scan, COLUMN_TEMPLATE, line, &out->template, err));
	out->level = flags & FLAG_LEVEL;
	out->has_own_time = out->seconds && !(flags & FLAG_BORROWED_TIME);

	int status = line_stamp_get(scan->snapshot->store, segment, line, &out->stamp, err);

	if (status != -EIO || !scan->salvages)
		return status;
	/* No line's batch is later, and no other segment has these serials. */
	out->stamp = (struct line_stamp){ segment->serial + line, segment->batch_time };
	return 1;
}

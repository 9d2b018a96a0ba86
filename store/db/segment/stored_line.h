/* All that a segment holds about one line, for a rebuild that is going to store the line again. */
#pragma once

#include "db/segment/line_stamps.h"
#include "db/segment/segment_reader.h"

struct stored_line {
	struct line_stamp stamp;
	uint32_t seconds, nanos, host, template; /* each is 0 if it is unknown */
	uint16_t head_len;
	struct text_place {
		uint16_t start, len;
	} host_text, fraction_text; /* the holes of its header; `len` is 0 where there is none */
	uint8_t level;
	bool has_own_time;
};

/*
 * Appends the line's text with its LF. With scan->salvages only the text must be readable, and this
 * gives 1 if damage has taken the line's stamp.
 */
int scan_stored_line(struct scan *scan, uint32_t line, struct buf *text, struct stored_line *out,
		     struct error *err);

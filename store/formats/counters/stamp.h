/* The times in a table's cells. */
#pragma once

#include "base/slice.h"

/* Remembers the local zone's offset, which is slow to ask for. Zero is empty. */
struct zone_memo {
	int64_t minute, offset;
	bool known;
};

/* 2026-12-25T11:44:23.9+01:00, also with slashes or a space. Without a zone it is local. */
bool stamp_read_date(struct slice text, struct zone_memo *memo, int64_t *time);
/* Seconds, or milli-, micro- or nanoseconds, since 1970, if that falls between 2001 and 2096. */
bool stamp_read_epoch(struct slice text, int64_t *time);

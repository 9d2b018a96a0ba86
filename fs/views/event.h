/* What is known about one line beside its text, for the views that show it. */
#pragma once

#include "base/zone.h"
#include "db/catalog/source.h"

struct event {
	int64_t time; /* or TIME_NONE */
	enum level level;
	uint32_t host; /* 0 is unknown */
	uint32_t source;
	uint64_t number; /* within the source */
};

/* For a line of the scan's segment. */
int event_read(struct scan *scan, uint32_t line, struct event *out, struct error *err);

/* Neighbouring rows mostly share their day and their source, so this keeps both as text. */
struct event_memo {
	int64_t second, day;
	int32_t offset; /* of the zone */
	uint32_t clock; /* the second within the day */
	struct buf time;
	uint32_t source_plus_one;
	struct buf source;
	bool is_journal; /* that source */
};

void event_memo_release(struct event_memo *memo);
/* As time_print(). */
void event_add_time(struct event_memo *memo, struct buf *out, int64_t time);
/* Makes memo->source the source's name as `escape` writes it, which is the same in every call. */
int event_name_source(struct event_memo *memo, const struct snapshot *snapshot, uint32_t id,
		      void (*escape)(struct buf *out, struct slice text), struct error *err);

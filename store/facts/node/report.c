#include "facts/node/report.h"

#include "base/wire.h"

enum { TIME_BYTES = 8, YIELDS = 4 };

/* Past the last second that a line can have, so that sums of times cannot overflow. */
#define TIME_LIMIT ((uint64_t)MICROS << 33)

static void put_time(struct buf *out, int64_t time)
{
	put_uint(out, time == TIME_NONE ? 0 : (uint64_t)time);
}

static int64_t checked_time(struct wire *w, uint64_t time)
{
	w->bad |= time >= TIME_LIMIT;
	return time ? (int64_t)time : TIME_NONE;
}

void node_report_encode(const struct node_report *report, struct buf *key, struct buf *value)
{
	put_fixed(key, (uint64_t)report->time, TIME_BYTES);
	put_uint(value, report->kind);
	put_uint(value, report->witness);
	put_uint(value, report->out | (report->reason_yields ? YIELDS : 0));
	put_time(value, report->since);
	put_time(value, report->end);
	put_uint(value, report->series);
	put_text(value, report->nodes);
	put_text(value, report->reason);
}

bool node_report_decode(struct slice key, struct slice value, struct node_report *out)
{
	struct wire w = { value };
	uint64_t kind = get_uint(&w);
	uint64_t witness = get_uint(&w);
	uint64_t flags = get_uint(&w);

	if (key.len != TIME_BYTES || kind >= REPORT_KINDS || witness >= WITNESSES)
		return false;
	*out = (struct node_report){ (enum report_kind)kind, (enum report_witness)witness,
				     .out = flags & (OUT_DOWN | OUT_DRAIN),
				     .reason_yields = flags & YIELDS };
	out->time = checked_time(&w, get_fixed(&(struct wire){ key }, TIME_BYTES));
	out->since = checked_time(&w, get_uint(&w));
	out->end = checked_time(&w, get_uint(&w));
	out->series = (uint32_t)get_uint(&w);
	out->nodes = get_text(&w);
	out->reason = get_text(&w);
	return !w.bad && out->time != TIME_NONE;
}

#include "query/arrival_order.h"

#include "db/segment/line_stamps.h"
#include "db/snapshot/volume.h"

/* A stretch of one span's segment whose lines came one after another. */
struct arrival {
	uint32_t history, span;
	uint64_t serial;
	struct range lines;
};

struct arrivals {
	VEC(struct arrival) list;
};

static int add_arrivals(const struct selection *selection, uint32_t span, struct scan *scan,
			struct arrivals *out, struct error *err)
{
	const struct store_union *u = selection->snapshot->store->several;
	const struct segment *segment = selection->spans.at[span].segment;
	struct arrival arrival = { segment->member->history, span, span, { 0, segment->lines } };
	struct lineset set;

	if (u->histories.at[arrival.history].count == 1) {
		vec_push(&out->list, arrival);
		return 0;
	}
	TRY(selection_span(selection, span, scan, &set, err));
	for (uint32_t line = 0; (line = lineset_next(&set, line)) < segment->lines;
	     line = arrival.lines.end) {
		arrival.lines = (struct range){ line, segment->lines };
		TRY(lines_in_sequence(scan->snapshot->store, segment, &arrival.lines,
				      &arrival.serial, err));
		/* Another member shows the lines that are hidden here. */
		snapshot_next_live(scan->snapshot, segment,
				   &(struct range){ line, arrival.lines.end }, &arrival.lines);
		vec_push(&out->list, arrival);
	}
	return 0;
}

static int compare_arrivals(const void *left, const void *right)
{
	const struct arrival *a = left, *b = right;

	return a->history != b->history ? COMPARE(a->history, b->history)
					: COMPARE(a->serial, b->serial);
}

/*
 * Joins the arrivals of a span that no other span's come between. Returns whether the spans are in
 * order already.
 */
static bool join_arrivals(struct arrivals *arrivals)
{
	bool is_in_order = true;
	size_t kept = 0;

	vec_each(arrival, &arrivals->list) {
		struct arrival *last = kept ? &arrivals->list.at[kept - 1] : NULL;

		if (last && last->span == arrival->span &&
		    last->lines.end <= arrival->lines.start) {
			last->lines.end = arrival->lines.end;
			continue;
		}
		is_in_order &= arrival->span == kept;
		arrivals->list.at[kept++] = *arrival;
	}
	arrivals->list.len = kept;
	return is_in_order;
}

/* Two members take turns most of the time, so each of the last few keeps its segment open. */
enum { OPEN_SPANS = 8 };

struct open_spans {
	struct open_span {
		struct scan scan;
		struct lineset set;
	} at[OPEN_SPANS];
};

static void open_spans_release(struct open_spans *open)
{
	for (int i = 0; i < OPEN_SPANS; i++)
		scan_release(&open->at[i].scan);
}

static int add_in_order(const struct selection *from, const struct arrivals *arrivals,
			struct selection *to, struct error *err)
{
	const struct member *members = from->snapshot->store->several->members.at;
	AUTO(open_spans_release) struct open_spans open = { 0 };
	struct lineset part;

	vec_each(arrival, &arrivals->list) {
		const struct segment *segment = from->spans.at[arrival->span].segment;
		struct open_span *span = &open.at[(segment->member - members) % OPEN_SPANS];

		span->scan.snapshot = from->snapshot;
		if (span->scan.segment != segment)
			TRY(selection_span(from, arrival->span, &span->scan, &span->set, err));
		lineset_none(&part, segment);
		lineset_add_range(&part, arrival->lines.start, arrival->lines.end);
		lineset_keep(&part, &span->set);
		TRY(selection_add_span(to, &span->scan, &part, err));
	}
	return 0;
}

int selection_order_by_arrival(struct selection **selection, struct error *err)
{
	const struct selection *from = *selection;
	const struct store_union *u = from->snapshot->store->several;
	AUTO_FREE struct arrivals arrivals = { 0 };
	AUTO_SCAN scan = { from->snapshot };

	if (!u || u->histories.len == u->members.len)
		return 0;
	for (uint32_t span = 0; span < from->spans.len; span++)
		TRY(add_arrivals(from, span, &scan, &arrivals, err));
	vec_sort(&arrivals.list, compare_arrivals);
	if (join_arrivals(&arrivals))
		return 0;

	AUTO_DROP struct selection *ordered = selection_new(from->snapshot);

	ordered->reread_time = from->reread_time;
	ordered->loss_time = from->loss_time;
	TRY(add_in_order(from, &arrivals, ordered, err));
	shared_drop(*selection);
	*selection = TAKE(ordered);
	return 0;
}

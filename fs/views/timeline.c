/*
 * `timeline` has the rows of `events`, and so its size. The first read puts them in order. After
 * that, a window of rows is written in the order in which they are stored, each into its place.
 */
#include "base/cancel.h"
#include "fs/views/time_order.h"

/* A window grows while the reader goes on, and further if its rows lie far apart in the store. */
enum { CLOSE_WINDOW = 1 << 20, SCATTERED_WINDOW = 15 << 20, CLOSE_ROWS_PER_PAGE = 256 };

struct timeline {
	struct content content;
	struct content *events;
	struct time_order *order;
};

struct placed_row {
	struct ordered_row row;
	uint32_t place; /* within the window */
};

struct timeline_window {
	const struct content_type *events_type;
	void *events_state;
	struct row_writer *writer;
	VEC(struct placed_row) rows;
	uint64_t start, end;
	size_t pages; /* that its rows lie in */
};

static const struct timeline *timeline_of(const struct content *content)
{
	return (const struct timeline *)content;
}

static void *window_open(const struct content *content)
{
	const struct content *events = timeline_of(content)->events;
	struct timeline_window *w = NEW(struct timeline_window);

	w->events_type = events->type;
	w->events_state = events->type->open(events);
	w->writer = row_writer_new(&events_format, rows_selection(events)->snapshot);
	return w;
}

static void window_close(void *state)
{
	struct timeline_window *w = state;

	w->events_type->close(w->events_state);
	row_writer_free(w->writer);
	vec_release(&w->rows);
	free(w);
}

static void window_rest(const struct content *content, void *state)
{
	struct timeline_window *w = state;

	w->events_type->close(w->events_state);
	w->events_state = w->events_type->open(timeline_of(content)->events);
	row_writer_free(w->writer);
	w->writer = row_writer_new(&events_format,
				   rows_selection(timeline_of(content)->events)->snapshot);
	vec_release(&w->rows);
	w->start = w->end = w->pages = 0;
}

static size_t next_size(const struct timeline_window *w, uint64_t offset, size_t wanted)
{
	bool scattered = w->rows.len < w->pages * CLOSE_ROWS_PER_PAGE;
	size_t grown = MIN(4 * (w->end - w->start), scattered ? SCATTERED_WINDOW : CLOSE_WINDOW);

	return MIN(offset == w->end ? MAX(wanted, grown) : wanted, SCATTERED_WINDOW);
}

/* Makes the window the rows that hold the bytes from `offset` up to `end`. */
static int gather(struct timeline_window *w, const struct time_order *order, uint64_t offset,
		  uint64_t end, struct error *err)
{
	size_t block = partition_point(i, order->starts.len, order->starts.at[i] <= offset) - 1;
	struct ordered_row rows[ORDER_BLOCK];

	w->rows.len = 0;
	w->start = w->end = order->starts.at[block];
	for (; block < order->starts.len && w->end < end; block++) {
		uint64_t at = block * sizeof(rows);
		size_t bytes = MIN(sizeof(rows), spool_size(&order->rows) - at);

		TRY(spool_read(&order->rows, at, rows, bytes, err));
		for (size_t i = 0; i < bytes / sizeof(*rows) && w->end < end; i++) {
			if (w->end + rows[i].size <= offset)
				w->start += rows[i].size;
			else
				vec_push(&w->rows,
					 (struct placed_row){ rows[i],
							      (uint32_t)(w->end - w->start) });
			w->end += rows[i].size;
		}
	}
	return 0;
}

/* By the store's numbers. Several spans may lie in one segment (query/arrival_order.h). */
static uint64_t stored_at(const struct selection *selection, const struct placed_row *placed)
{
	return selection->spans.at[placed->row.span].segment->id + placed->row.line;
}

static int compare_stored(const void *a, const void *b, void *selection)
{
	return COMPARE(stored_at(selection, a), stored_at(selection, b));
}

static int write_rows(struct timeline_window *w, const struct selection *selection, char *out,
		      struct error *err)
{
	struct buf *text = &w->writer->scratch;
	uint64_t page = UINT64_MAX;

	w->pages = 0;
	if (w->rows.len)
		qsort_r(w->rows.at, w->rows.len, sizeof(*w->rows.at), compare_stored,
			(void *)selection);
	vec_each(placed, &w->rows) {
		const struct segment *segment = selection->spans.at[placed->row.span].segment;
		uint64_t start = segment->id + placed->row.line / PAGE_LINES * PAGE_LINES;

		if (start != page) {
			page = start;
			scan_segment(&w->writer->scan, segment);
			if (++w->pages % 64 == 0)
				TRY(cancel_check(err));
		}
		text->len = 0;
		TRY(events_format.write(w->writer, placed->row.line, text, err));
		if (text->len != placed->row.size)
			return rows_disagree(err);
		memcpy(out + placed->place, text->at, text->len);
	}
	return 0;
}

static int timeline_fill(const struct content *content, void *state, uint64_t offset, size_t wanted,
			 struct buf *out, uint64_t *start, struct error *err)
{
	const struct timeline *t = timeline_of(content);
	const struct selection *selection = rows_selection(t->events);
	struct timeline_window *w = state;

	TRY(time_order_settle(t->order, selection, err));
	if (t->order->as_arrived)
		return w->events_type->fill(t->events, w->events_state, offset, wanted, out, start,
					    err);
	TRY(gather(w, t->order, offset, offset + next_size(w, offset, wanted), err));
	TRY(write_rows(w, selection, buf_room(out, w->end - w->start), err));
	out->len += w->end - w->start;
	*start = w->start;
	return 0;
}

static size_t timeline_cost(const struct content *content)
{
	const struct content *events = timeline_of(content)->events;

	return events->type->cost(events) + time_order_cost(rows_selection(events));
}

static void timeline_free(void *object)
{
	struct timeline *t = object;

	shared_drop(t->events);
	shared_drop(t->order);
	free(t);
}

static int timeline_open(const struct node *node, struct content **out, struct error *err)
{
	static const struct content_type type = { window_open, window_close, timeline_fill,
						  timeline_cost, .rest = window_rest };
	struct content *events;

	TRY(rows_open(node, &events_format, &events, err));

	struct timeline *t = NEW(struct timeline);

	t->content = (struct content){ .type = &type, .mark = events->mark };
	t->events = events;
	t->order = time_order_get(node, rows_selection(events));
	shared_init(&t->content.shared, timeline_free);
	*out = &t->content;
	return 0;
}

const struct node_type timeline_type = { NODE_FILE, .open = timeline_open };

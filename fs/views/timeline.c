/*
 * `timeline` has the rows of `events`, and so its size. The first read puts them in order. After
 * that, a window of rows is written in the order in which they are stored, each into its place.
 */
#include "base/cancel.h"
#include "base/parallel_for.h"
#include "base/radix_sort.h"
#include "fs/views/time_order.h"

/* A window grows while the reader goes on, and further if its rows lie far apart in the store. */
enum { CLOSE_WINDOW = 3 << 20, SCATTERED_WINDOW = 15 << 20, CLOSE_ROWS_PER_PAGE = 256 };
/* Two threads share a window with many rows, in so many parts. */
enum { MANY_ROWS = 4096, PARTS = 6 };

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
	struct row_writer *writers[PARALLEL_THREADS]; /* made when they are needed */
	VEC(struct placed_row) rows;
	uint64_t start, end;
	atomic_size_t pages; /* that its rows lie in */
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
	return w;
}

static void window_empty(struct timeline_window *w)
{
	w->events_type->close(w->events_state);
	for (int i = 0; i < PARALLEL_THREADS; i++)
		if (w->writers[i])
			row_writer_free(TAKE(w->writers[i]));
	vec_release(&w->rows);
	w->start = w->end = 0;
	w->pages = 0;
}

static void window_close(void *state)
{
	window_empty(state);
	free(state);
}

static void window_rest(const struct content *content, void *state)
{
	struct timeline_window *w = state;

	window_empty(w);
	w->events_state = w->events_type->open(timeline_of(content)->events);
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

struct window_writing {
	struct timeline_window *window;
	const struct selection *selection;
	const struct keyed_index *stored; /* its rows, by the store's numbers for their lines */
	size_t parts;
	char *out;
};

static int write_part(void *context, unsigned member, size_t part, struct error *err)
{
	const struct window_writing *writing = context;
	struct timeline_window *w = writing->window;
	size_t end = w->rows.len * (part + 1) / writing->parts;
	uint64_t page = UINT64_MAX;

	if (!w->writers[member])
		w->writers[member] = row_writer_new(&events_format, writing->selection->snapshot);

	struct row_writer *writer = w->writers[member];

	for (size_t i = w->rows.len * part / writing->parts; i < end; i++) {
		const struct placed_row *placed = &w->rows.at[writing->stored[i].index];
		const struct segment *segment =
			writing->selection->spans.at[placed->row.span].segment;
		uint64_t start = segment->id + placed->row.line / PAGE_LINES * PAGE_LINES;

		if (start != page) {
			page = start;
			scan_segment(&writer->scan, segment);
			if (++w->pages % 64 == 0)
				TRY(cancel_check(err));
		}
		writer->scratch.len = 0;
		TRY(events_format.write(writer, placed->row.line, &writer->scratch, err));
		if (writer->scratch.len != placed->row.size)
			return rows_disagree(err);
		memcpy(writing->out + placed->place, writer->scratch.at, placed->row.size);
	}
	return 0;
}

/* Several spans may lie in one segment (query/arrival_order.h), so they do not give the order. */
static int write_rows(struct timeline_window *w, const struct selection *selection, struct buf *out,
		      struct error *err)
{
	size_t count = w->rows.len;
	AUTO_FREE struct keyed_index *keys = xrealloc(NULL, 2 * count + 1, sizeof(*keys));

	for (uint32_t i = 0; i < count; i++) {
		const struct ordered_row *row = &w->rows.at[i].row;

		keys[i] = (struct keyed_index){
			(int64_t)(selection->spans.at[row->span].segment->id + row->line), i
		};
	}

	struct window_writing writing = { w, selection, radix_sort(keys, keys + count, count),
					  count < MANY_ROWS ? 1 : PARTS,
					  buf_room(out, w->end - w->start) };

	w->pages = 0;
	TRY(parallel_for(0, writing.parts, write_part, &writing, err));
	out->len += w->end - w->start;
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
	TRY(write_rows(w, selection, out, err));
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

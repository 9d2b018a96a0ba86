#include "fs/views/time_order.h"

#include <endian.h>
#include <time.h>

#include "base/cancel.h"
#include "base/memory_limit.h"
#include "base/sorter.h"
#include "db/snapshot/cached.h"

/* The sorter reads all its runs at once, so very many lines need fewer and longer runs. */
enum { MANY_LINES = 100000000, LARGEST_TAIL = 8 << 20 };

struct order_walk {
	struct row_writer *writer;
	struct lineset set;
	uint32_t span;
	const uint32_t *seconds, *nanos; /* of the current page */
	uint64_t latest;
	struct sorter *sorter;
};

static uint64_t rank(const struct order_walk *walk, size_t line)
{
	uint32_t seconds = walk->seconds[line % PAGE_LINES];

	return seconds ? (uint64_t)time_from_columns(seconds, walk->nanos[line % PAGE_LINES])
		       : UINT64_MAX;
}

/* Calls visit() for each page with selected lines, until it returns other than 0. */
static int walk_pages(struct order_walk *walk, const struct selection *selection,
		      int (*visit)(struct order_walk *walk, uint32_t page, struct error *err),
		      struct error *err)
{
	struct scan *scan = &walk->writer->scan;

	for (walk->span = 0; walk->span < selection->spans.len; walk->span++) {
		TRY(selection_span(selection, walk->span, scan, &walk->set, err));
		for (uint32_t page = 0; page < segment_pages(scan->segment); page++) {
			if (!lineset_page_any(&walk->set, page))
				continue;
			TRY(scan_page(scan, COLUMN_SECONDS, page, &walk->seconds, err));
			TRY(scan_page(scan, COLUMN_NANOS, page, &walk->nanos, err));

			int result = visit(walk, page, err);

			if (result)
				return result;
		}
	}
	return 0;
}

static int find_step_back(struct order_walk *walk, uint32_t page, UNUSED struct error *err)
{
	page_each(line, &walk->set, page) {
		if (rank(walk, line) < walk->latest)
			return 1;
		walk->latest = rank(walk, line);
	}
	return 0;
}

static int add_to_sorter(struct order_walk *walk, uint32_t page, struct error *err)
{
	const uint32_t *sizes;

	TRY(row_writer_measure(walk->writer, &walk->set, page, &sizes, err));
	page_each(line, &walk->set, page) {
		struct ordered_row row = { walk->span, (uint32_t)line, sizes[line % PAGE_LINES] };
		uint64_t key = htobe64(rank(walk, line));

		TRY(sorter_add(walk->sorter, (struct slice){ (const char *)&key, sizeof(key) },
			       (struct slice){ (const char *)&row, sizeof(row) }, err));
	}
	return 0;
}

static int take_sorted(struct time_order *order, struct sorter *sorter, struct error *err)
{
	uint64_t offset = 0;
	struct slice key;
	struct slice value;
	int found;

	for (uint64_t n = 0; (found = sorter_next(sorter, &key, &value, err)) > 0; n++) {
		struct ordered_row row;

		if (n % ORDER_BLOCK == 0) {
			vec_push(&order->starts, offset);
			TRY(spool_drain(&order->rows, err));
		}
		memcpy(&row, value.ptr, sizeof(row));
		buf_add(&order->rows.tail, value);
		offset += row.size;
	}
	return found;
}

static int sort(struct time_order *order, const struct selection *selection, struct error *err)
{
	AUTO(row_writer_free_p)
	struct row_writer *w = row_writer_new(&events_format, selection->snapshot);
	AUTO(sorter_free_p)
	struct sorter *sorter =
		sorter_new(SORTER_MEMORY * (selection->total.lines_end > MANY_LINES ? 4 : 1));
	struct order_walk walk = { .writer = w, .sorter = sorter };
	int steps_back = walk_pages(&walk, selection, find_step_back, err);

	order->as_arrived = !steps_back;
	if (steps_back <= 0)
		return steps_back;
	TRY(walk_pages(&walk, selection, add_to_sorter, err));
	TRY(take_sorted(order, sorter, err));
	/* Each open timeline keeps its order, also one that the cache has let go. */
	if (order->rows.spilled || memory_is_tight())
		spool_park(&order->rows);
	return 0;
}

static void clear(struct time_order *order)
{
	spool_release(&order->rows);
	vec_release(&order->starts);
}

int time_order_settle(struct time_order *order, const struct selection *selection,
		      struct error *err)
{
	if (order->settled)
		return 0;
	TRY(cancel_lock(&order->lock, err));

	int status = order->settled ? 0 : sort(order, selection, err);

	if (status < 0)
		clear(order);
	order->settled = status >= 0;
	pthread_mutex_unlock(&order->lock);
	return status;
}

size_t time_order_cost(const struct selection *selection)
{
	uint64_t lines = selection->total.lines_end;

	return sizeof(struct time_order) + MIN(lines * sizeof(struct ordered_row), LARGEST_TAIL) +
	       lines / ORDER_BLOCK * sizeof(uint64_t);
}

static void time_order_free(void *object)
{
	struct time_order *order = object;

	clear(order);
	pthread_mutex_destroy(&order->lock);
	free(order);
}

struct time_order *time_order_get(const struct node *node, const struct selection *selection)
{
	AUTO_CACHED place = cached_at(node->snapshot->store, CACHED_TIME_ORDER, "%s", node->path);
	struct time_order *order = cached_get(&place);

	if (order && order->digest == (selection->total.digest ^ selection->total.layout))
		return order;
	shared_drop(order);
	order = NEW(struct time_order);
	shared_init(&order->shared, time_order_free);
	pthread_mutex_init(&order->lock, NULL);
	order->digest = (selection->total.digest ^ selection->total.layout);
	cached_put(&place, order, time_order_cost(selection));
	return order;
}

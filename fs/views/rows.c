/* Rows in order of arrival. A seek finds the segment from totals, and the row by measuring. */
#include "fs/views/rows.h"

struct rows {
	struct content content;
	const struct row_format *format;
	struct selection *selection;
	uint64_t *ends; /* the offset after each span; NULL for a verbatim format */
};

struct position {
	struct row_writer *writer;
	struct lineset set;
	size_t span;
	uint32_t line;   /* the next to write, or SEGMENT_LINES at the end of the span */
	uint64_t offset; /* of its row */
};

struct row_writer *row_writer_new(const struct row_format *format, const struct snapshot *snapshot)
{
	struct row_writer *w = NEW(struct row_writer);

	w->scan.snapshot = snapshot;
	w->format = format;
	w->state = format->state_size ? xcalloc(1, format->state_size) : NULL;
	return w;
}

void row_writer_free(struct row_writer *w)
{
	if (w->state)
		w->format->release(w->state);
	free(w->state);
	scan_release(&w->scan);
	buf_release(&w->scratch);
	free(w);
}

int row_writer_measure(struct row_writer *w, const struct lineset *set, uint32_t page,
		       const uint32_t **sizes, struct error *err)
{
	if (w->format->measure)
		return w->format->measure(w, set, page, sizes, err);
	*sizes = w->sizes;
	page_each(line, set, page) {
		w->scratch.len = 0;
		TRY(w->format->write(w, (uint32_t)line, &w->scratch, err));
		w->sizes[line % PAGE_LINES] = (uint32_t)w->scratch.len;
	}
	return 0;
}

int rows_disagree(struct error *err)
{
	return error_set(err, EIO, "the lengths of some lines disagree with their text");
}

static const struct rows *rows_of(const struct content *content)
{
	return (const struct rows *)content;
}

const struct selection *rows_selection(const struct content *content)
{
	return rows_of(content)->selection;
}

/* Also takes the number of spans, and then gives the size. */
static uint64_t span_start(const struct rows *rows, size_t span)
{
	if (!span)
		return 0;
	return rows->ends ? rows->ends[span - 1] : rows->selection->spans.at[span - 1].bytes_end;
}

static size_t span_at(const struct rows *rows, uint64_t offset)
{
	return partition_point(i, rows->selection->spans.len, span_start(rows, i + 1) <= offset);
}

static void *position_open(const struct content *content)
{
	struct position *p = xmalloc(sizeof(*p));

	p->writer = row_writer_new(rows_of(content)->format, rows_selection(content)->snapshot);
	p->line = SEGMENT_LINES;
	return p;
}

static void position_close(void *state)
{
	row_writer_free(((struct position *)state)->writer);
	free(state);
}

/* Moves to the row that holds the byte at `offset`. */
static int seek(const struct rows *rows, struct position *p, uint64_t offset, struct error *err)
{
	size_t span = span_at(rows, offset);

	if (p->line == SEGMENT_LINES || span != p->span || offset < p->offset) {
		p->line = SEGMENT_LINES;
		TRY(selection_span(rows->selection, span, &p->writer->scan, &p->set, err));
		p->span = span;
		p->line = lineset_next(&p->set, 0);
		p->offset = span_start(rows, span);
	}
	while (p->offset < offset && p->line < SEGMENT_LINES) {
		uint32_t page = p->line / PAGE_LINES;
		const uint32_t *sizes;

		TRY(row_writer_measure(p->writer, &p->set, page, &sizes, err));
		for (; p->line / PAGE_LINES == page; p->line = lineset_next(&p->set, p->line + 1)) {
			if (p->offset + sizes[p->line % PAGE_LINES] > offset)
				return 0;
			p->offset += sizes[p->line % PAGE_LINES];
		}
	}
	return 0;
}

static int rows_fill(const struct content *content, void *state, uint64_t offset, size_t wanted,
		     struct buf *out, uint64_t *start, struct error *err)
{
	const struct rows *rows = rows_of(content);
	struct position *p = state;

	TRY(seek(rows, p, offset, err));
	*start = p->offset;
	buf_room(out, MIN(wanted, content->mark.size - offset) + 1024);
	while (p->line < SEGMENT_LINES && p->offset < offset + wanted) {
		size_t had = out->len;

		TRY(rows->format->write(p->writer, p->line, out, err));
		p->offset += out->len - had;
		p->line = lineset_next(&p->set, p->line + 1);
	}
	if (p->line == SEGMENT_LINES && p->offset != span_start(rows, p->span + 1))
		return rows_disagree(err);
	return 0;
}

static size_t rows_cost(const struct content *content)
{
	const struct selection *selection = rows_selection(content);

	return selection_cost(selection) + selection->spans.len * sizeof(uint64_t);
}

static bool rows_continue(const struct content *content, struct mark earlier)
{
	const struct rows *rows = rows_of(content);
	size_t span = span_at(rows, earlier.size);

	return span_start(rows, span) == earlier.size &&
	       selection_before(rows->selection, span).digest == earlier.digest;
}

static void rows_free(void *object)
{
	struct rows *rows = object;

	shared_drop(rows->selection);
	free(rows->ends);
	free(rows);
}

static int measure_span(struct row_writer *w, const struct selection *selection, size_t span,
			uint64_t *bytes, struct error *err)
{
	struct lineset set;
	uint64_t sum = 0;

	TRY(selection_span(selection, span, &w->scan, &set, err));
	for (uint32_t page = 0; page < segment_pages(w->scan.segment); page++) {
		const uint32_t *sizes;

		if (!lineset_page_any(&set, page))
			continue;
		TRY(row_writer_measure(w, &set, page, &sizes, err));
		page_each(line, &set, page)
			sum += sizes[line % PAGE_LINES];
	}
	*bytes += sum;
	return 0;
}

/* How many spans at the start hold the same lines. A span's digest covers those before it. */
static size_t common_spans(const struct selection *a, const struct selection *b)
{
	return partition_point(i, MIN(a->spans.len, b->spans.len),
			       a->spans.at[i].digest == b->spans.at[i].digest);
}

static int measure(struct rows *rows, const struct rows *earlier, struct error *err)
{
	const struct selection *selection = rows->selection;
	AUTO(row_writer_free_p)
	struct row_writer *w = row_writer_new(rows->format, selection->snapshot);
	size_t known = earlier ? common_spans(selection, earlier->selection) : 0;

	rows->ends = xcalloc(selection->spans.len + 1, sizeof(*rows->ends));
	for (size_t span = 0; span < selection->spans.len; span++) {
		rows->ends[span] = span < known ? earlier->ends[span] : span_start(rows, span);
		if (span >= known)
			TRY(measure_span(w, selection, span, &rows->ends[span], err));
	}
	return 0;
}

int rows_open(const struct node *node, const struct row_format *format, struct content **out,
	      struct error *err)
{
	/* A second thread helps only if it can skip the first one's rows without writing them. */
	static const struct content_type types[] = {
		{ position_open, position_close, rows_fill, rows_cost, rows_continue, false },
		{ position_open, position_close, rows_fill, rows_cost, rows_continue, true },
	};
	struct cache *cache = store_cache(node->snapshot->store);
	AUTO_FREE char *key = xprintf("r%s/%s", node->parent->path, format->name);
	AUTO_DROP struct rows *earlier = format->verbatim ? NULL : cache_get(cache, slice_of(key));
	AUTO_DROP struct rows *rows = NEW(struct rows);

	shared_init(&rows->content.shared, rows_free);
	rows->format = format;
	TRY(node_selection(node, &rows->selection, err));
	if (!format->verbatim)
		TRY(measure(rows, earlier, err));
	rows->content.type = &types[format->measure != NULL];
	rows->content.mark = (struct mark){ span_start(rows, rows->selection->spans.len),
					    rows->selection->total.digest };
	rows->content.batch_time = rows->selection->batch_time;
	rows->content.grows = true;
	if (!format->verbatim)
		cache_put(cache, slice_of(key), rows, rows_cost(&rows->content));
	*out = &TAKE(rows)->content;
	return 0;
}

/* Rows in order of arrival. A seek finds the segment from totals, and the row by measuring. */
#include "fs/views/rows.h"

#include "base/cancel.h"
#include "base/parallel_for.h"
#include "db/segment/line_stamps.h"
#include "db/snapshot/cached.h"
#include "fs/views/landmarks.h"
#include "jobs/job.h"
#include "query/arrival_order.h"

enum { ROW_ROOM = 8 << 10 }; /* for the rows that reach past both ends of what is wanted */

struct rows {
	struct content content;
	const struct row_format *format;
	struct selection *selection;
	struct rows_basis basis;
	struct landmarks landmarks; /* for a format without measure() */
	uint64_t *ends;             /* the offset after each span; NULL for a verbatim format */
	uint64_t *
		digests; /* of the lines and their jobs' names up to each span; NULL without jobs */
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

static uint64_t digest_before_span(const struct rows *rows, size_t span)
{
	if (span && rows->digests)
		return rows->digests[span - 1];
	return selection_before(rows->selection, span).digest;
}

static size_t span_at(const struct rows *rows, uint64_t offset)
{
	return partition_point(i, rows->selection->spans.len, span_start(rows, i + 1) <= offset);
}

static struct row_writer *writer_for(const struct rows *rows)
{
	struct row_writer *w = row_writer_new(rows->format, rows->selection->snapshot);

	w->basis = rows->basis.object;
	return w;
}

static void *position_open(const struct content *content)
{
	struct position *p = xmalloc(sizeof(*p));

	p->writer = writer_for(rows_of(content));
	p->writer->set = &p->set;
	p->line = SEGMENT_LINES;
	return p;
}

static void position_close(void *state)
{
	row_writer_free(((struct position *)state)->writer);
	free(state);
}

static void position_rest(const struct content *content, void *state)
{
	struct position *p = state;
	const struct segment *segment = p->writer->scan.segment;

	row_writer_free(p->writer);
	p->writer = writer_for(rows_of(content));
	p->writer->set = &p->set;
	if (segment)
		scan_segment(&p->writer->scan, segment);
}

/* As seek(), for a format without measure(). */
static int seek_by_writing(const struct rows *rows, struct position *p, size_t span,
			   uint64_t offset, struct error *err)
{
	struct row_writer *w = p->writer;
	struct landmark near =
		landmark_before(&rows->landmarks, span, offset - span_start(rows, span));
	bool is_in_span = p->line < SEGMENT_LINES && span == p->span;
	uint32_t line = p->line;

	p->line = SEGMENT_LINES;
	TRY(is_in_span ? 0 : selection_span(rows->selection, span, &w->scan, &p->set, err));
	if (!is_in_span || offset < p->offset || line < near.line) {
		p->span = span;
		p->offset = span_start(rows, span) + near.offset;
		line = lineset_next(&p->set, near.line);
	}
	for (; p->offset < offset && line < SEGMENT_LINES; line = lineset_next(&p->set, line + 1)) {
		w->scratch.len = 0;
		TRY(w->format->write(w, line, &w->scratch, err));
		if (p->offset + w->scratch.len > offset)
			break;
		p->offset += w->scratch.len;
	}
	p->line = line;
	return 0;
}

/* Moves back to the first row of the page that has the row before, if there is one. */
static int step_back(struct position *p, struct error *err)
{
	uint32_t page = p->line / PAGE_LINES;
	bool is_first = lineset_next(&p->set, page * PAGE_LINES) == p->line;
	uint64_t earlier = lineset_pages(&p->set) & (((uint64_t)1 << page) - 1);
	const uint32_t *sizes;

	if (is_first && !earlier)
		return 0;
	page = is_first ? 63 - (uint32_t)__builtin_clzll(earlier) : page;
	TRY(row_writer_measure(p->writer, &p->set, page, &sizes, err));
	p->offset -= lineset_sum_page(&p->set, page * PAGE_LINES, sizes);
	p->offset += is_first ? 0 : lineset_sum_page(&p->set, p->line, sizes);
	p->line = lineset_next(&p->set, page * PAGE_LINES);
	return 0;
}

/* Moves to the row that holds the byte at `offset`. */
static int seek(const struct rows *rows, struct position *p, uint64_t offset, struct error *err)
{
	size_t span = span_at(rows, offset);

	if (!rows->format->measure)
		return seek_by_writing(rows, p, span, offset, err);

	/* A fill ends with a whole row, so the next one often starts a little before. */
	if (p->line < SEGMENT_LINES && span == p->span && offset < p->offset)
		TRY(step_back(p, err));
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

		uint64_t rest = lineset_sum_page(&p->set, p->line, sizes);

		if (p->offset + rest <= offset) {
			p->offset += rest;
			p->line = lineset_next(&p->set, (page + 1) * PAGE_LINES);
		}
		for (; p->line / PAGE_LINES == page; p->line = lineset_next(&p->set, p->line + 1)) {
			if (p->offset + sizes[p->line % PAGE_LINES] > offset)
				return 0;
			p->offset += sizes[p->line % PAGE_LINES];
		}
	}
	return 0;
}

/* Until `out` is that long, or the span ends. After a failure the position is lost. */
static int write_rows(struct position *p, size_t until, struct buf *out, struct error *err)
{
	struct row_writer *w = p->writer;
	uint32_t line = p->line;

	p->line = SEGMENT_LINES;
	if (line < SEGMENT_LINES && w->format->verbatim)
		TRY(scan_lines(&w->scan, p->set.words, &line, until, out, err));
	for (; line < SEGMENT_LINES && out->len < until; line = lineset_next(&p->set, line + 1))
		TRY(w->format->write(w, line, out, err));
	p->line = line;
	return 0;
}

static int rows_fill(const struct content *content, void *state, uint64_t offset, size_t wanted,
		     struct buf *out, uint64_t *start, struct error *err)
{
	const struct rows *rows = rows_of(content);
	struct position *p = state;

	TRY(seek(rows, p, offset, err));
	*start = p->offset;
	buf_room(out, MIN(wanted, content->mark.size - offset) + ROW_ROOM);

	size_t had = out->len;

	TRY(write_rows(p, had + (offset + wanted - p->offset), out, err));
	p->offset += out->len - had;
	if (p->line == SEGMENT_LINES && p->offset != span_start(rows, p->span + 1))
		return rows_disagree(err);
	return 0;
}

static size_t rows_cost(const struct content *content)
{
	const struct selection *selection = rows_selection(content);

	return selection_cost(selection) + rows_of(content)->basis.cost +
	       selection->spans.len * 2 * sizeof(uint64_t) +
	       landmarks_cost(&rows_of(content)->landmarks, selection->spans.len);
}

/* The digest of the rows before this offset, which lies inside a span. 0 if it is inside a row. */
static int digest_before(const struct rows *rows, struct position *p, uint64_t offset,
			 uint64_t *digest, struct error *err)
{
	struct scan *scan = &p->writer->scan;
	AUTO_BUF runs = { 0 };

	TRY(seek(rows, p, offset, err));
	if (p->offset != offset || p->line == SEGMENT_LINES)
		return 0;

	*digest = digest_before_span(rows, p->span);

	p->set.words[p->line / 64] &= ((uint64_t)1 << p->line % 64) - 1;
	for (uint32_t w = p->line / 64 + 1; w < p->set.size; w++)
		p->set.words[w] = 0;
	put_bitmap_runs(&runs, p->set.words, p->set.size);
	TRY(lines_digest(scan->snapshot->store, scan->segment, buf_slice(&runs), digest, err));
	if (rows->format->mix_jobs)
		TRY(rows->format->mix_jobs(p->writer, digest, err));
	return 1;
}

/* Rows that say more than the text of their lines are others once a rebuild has changed that. */
static uint64_t reading_digest(const struct rows *rows)
{
	return rows->format->verbatim ? 0 : (uint64_t)rows->selection->reread_time;
}

static bool rows_continue(const struct content *content, struct mark earlier)
{
	const struct rows *rows = rows_of(content);
	size_t span = span_at(rows, earlier.size);
	uint64_t digest = 0;
	struct error ignored;

	earlier.digest ^= reading_digest(rows);
	if (span_start(rows, span) == earlier.size)
		return digest_before_span(rows, span) == earlier.digest;

	/* The segment that the earlier rows ended with has been merged. */
	struct position *p = position_open(content);

	cancel_defer(true);

	int found = digest_before(rows, p, earlier.size, &digest, &ignored);

	cancel_defer(false);
	position_close(p);
	return found > 0 && digest == earlier.digest;
}

static void rows_free(void *object)
{
	struct rows *rows = object;

	shared_drop(rows->selection);
	shared_drop(rows->basis.object);
	free(rows->ends);
	free(rows->digests);
	free(rows->landmarks.offsets);
	free(rows);
}

/* How many spans at the start hold the same lines. A span's digest covers those before it. */
static size_t common_spans(const struct selection *a, const struct selection *b)
{
	return partition_point(i, MIN(a->spans.len, b->spans.len),
			       a->spans.at[i].digest == b->spans.at[i].digest);
}

/* How many spans at the start `earlier` has measured, unless their jobs have changed. */
static size_t known_spans(const struct rows *rows, const struct rows *earlier)
{
	if (!earlier || earlier->basis.digest != rows->basis.digest ||
	    earlier->landmarks.step != rows->landmarks.step ||
	    earlier->selection->snapshot->reread_time != rows->selection->snapshot->reread_time)
		return 0;

	size_t common = common_spans(rows->selection, earlier->selection);

	/* A merge gives lines other places in their segment. */
	for (size_t i = 0; rows->landmarks.step && i < common; i++)
		if (rows->selection->spans.at[i].segment != earlier->selection->spans.at[i].segment)
			return i;
	return common;
}

/* Whether no claim about a job came or went between two snapshots. */
static bool same_jobs(const struct snapshot *old, const struct snapshot *new)
{
	size_t common = snapshot_common(old, new);

	if (!common)
		return false;
	for (size_t i = common; i < new->segments.len; i++)
		if (segment_may_name_jobs(new->segments.at[i]))
			return false;
	return true;
}

struct measuring {
	struct rows *rows;
	const struct rows *earlier;
	size_t known; /* spans */
	struct position *members[PARALLEL_THREADS];
};

static void measuring_release(struct measuring *m)
{
	for (int i = 0; i < PARALLEL_THREADS; i++)
		if (m->members[i])
			position_close(m->members[i]);
}

static int measure_pages(struct rows *rows, size_t span, struct row_writer *w, struct error *err)
{
	for (uint32_t page = 0; page < segment_pages(w->scan.segment); page++) {
		const uint32_t *sizes;

		if (!lineset_page_any(w->set, page))
			continue;
		TRY(row_writer_measure(w, w->set, page, &sizes, err));
		if (rows->landmarks.step)
			landmarks_note(&rows->landmarks, span, w->set, page, sizes,
				       rows->ends[span]);
		rows->ends[span] += lineset_sum_page(w->set, page * PAGE_LINES, sizes);
	}
	return 0;
}

/* Leaves the span's own size in `ends`, and its own digest in `digests`. */
static int measure_span(void *context, unsigned member, size_t span, struct error *err)
{
	struct measuring *m = context;
	struct rows *rows = m->rows;
	const struct rows *earlier = m->earlier;

	if (!m->members[member])
		m->members[member] = position_open(&rows->content);

	struct position *p = m->members[member];

	TRY(selection_span(rows->selection, span, &p->writer->scan, &p->set, err));
	if (!rows->digests)
		return measure_pages(rows, span, p->writer, err);
	rows->digests[span] = rows->selection->spans.at[span].digest -
			      selection_before(rows->selection, span).digest;
	TRY(rows->format->mix_jobs(p->writer, &rows->digests[span], err));
	if (span >= m->known ||
	    rows->digests[span] != earlier->digests[span] - digest_before_span(earlier, span))
		return measure_pages(rows, span, p->writer, err);
	rows->ends[span] = earlier->ends[span] - span_start(earlier, span);
	landmarks_copy(&rows->landmarks, &earlier->landmarks, span, 1);
	return 0;
}

/* `earlier`, if not NULL, is what the place in the cache had. */
static int measure(struct rows *rows, const struct rows *earlier, const struct cached *place,
		   struct error *err)
{
	const struct selection *selection = rows->selection;
	size_t first = 0;

	rows->ends = xcalloc(selection->spans.len + 1, sizeof(*rows->ends));
	if (rows->format->mix_jobs)
		rows->digests = xcalloc(selection->spans.len + 1, sizeof(*rows->digests));
	if (!rows->format->measure)
		rows->landmarks = landmarks_for(selection);

	AUTO(measuring_release) struct measuring m = { rows, earlier, known_spans(rows, earlier) };

	if (earlier && m.known &&
	    (!rows->digests || same_jobs(earlier->selection->snapshot, selection->snapshot))) {
		cached_reuse(place);
		first = m.known;
		memcpy(rows->ends, earlier->ends, first * sizeof(*rows->ends));
		if (rows->digests)
			memcpy(rows->digests, earlier->digests, first * sizeof(*rows->digests));
		landmarks_copy(&rows->landmarks, &earlier->landmarks, 0, first);
	}
	TRY(parallel_for(first, selection->spans.len, measure_span, &m, err));
	for (size_t span = first; span < selection->spans.len; span++) {
		rows->ends[span] += span_start(rows, span);
		if (rows->digests)
			rows->digests[span] += digest_before_span(rows, span);
	}
	return 0;
}

int rows_open(const struct node *node, const struct row_format *format, struct content **out,
	      struct error *err)
{
	return rows_open_with(node, format, (struct rows_basis){ 0 }, out, err);
}

int rows_open_with(const struct node *node, const struct row_format *format,
		   struct rows_basis basis, struct content **out, struct error *err)
{
	/* Only a writer that has no measure() keeps much between rows. */
	static const struct content_type types[] = {
		{ position_open, position_close, rows_fill, rows_cost, rows_continue, true,
		  position_rest },
		{ position_open, position_close, rows_fill, rows_cost, rows_continue, true },
	};
	AUTO_CACHED place = cached_at(node->snapshot->store, CACHED_ROWS, "%s/%s",
				      node->parent->path, format->name);
	AUTO_DROP struct rows *earlier = format->verbatim ? NULL : cached_get(&place);
	AUTO_DROP struct rows *rows = NEW(struct rows);

	shared_init(&rows->content.shared, rows_free);
	rows->format = format;
	rows->basis = basis;
	shared_hold(basis.object);
	TRY(node_selection(node, &rows->selection, err));
	TRY(selection_order_by_arrival(&rows->selection, err));
	if (!format->verbatim)
		TRY(measure(rows, earlier, &place, err));

	uint64_t digest = digest_before_span(rows, rows->selection->spans.len) ^ basis.digest ^
			  reading_digest(rows);

	rows->content.type = &types[format->measure != NULL];
	rows->content.mark = (struct mark){ span_start(rows, rows->selection->spans.len), digest };
	rows->content.grows = !basis.object;
	if (!format->verbatim)
		cached_put(&place, rows, rows_cost(&rows->content));
	*out = &TAKE(rows)->content;
	return 0;
}

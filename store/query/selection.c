#include "query/selection.h"

#include "base/cancel.h"
#include "base/clock.h"
#include "base/mtime_inputs.h"
#include "base/parallel_for.h"
#include "db/segment/line_stamps.h"
#include "db/snapshot/removal_log.h"

static void selection_free(void *object)
{
	struct selection *selection = object;

	shared_drop(selection->snapshot);
	vec_release(&selection->spans);
	spool_release(&selection->runs);
	free(selection);
}

struct selection *selection_new(const struct snapshot *snapshot)
{
	struct selection *selection = NEW(struct selection);

	shared_init(&selection->shared, selection_free);
	selection->snapshot = shared_hold(snapshot);
	return selection;
}

size_t selection_cost(const struct selection *selection)
{
	return sizeof(*selection) + selection->spans.cap * sizeof(struct span) +
	       spool_cost(&selection->runs) + selection->snapshot->cost;
}

/* What a query found in one segment. */
struct finding {
	struct buf runs;
	uint32_t lines;
	uint64_t bytes, digest;
	int64_t loss_time;
};

static void remove_dead(const struct scan *scan, struct lineset *set, int64_t *loss_time)
{
	size_t count;
	const struct dead_range *dead = snapshot_dead(scan->snapshot, scan->segment, &count);

	for (size_t i = 0; i < count; i++) {
		struct range range = dead_within(&dead[i], scan->segment);

		for (uint32_t line = range.start; line < range.end; line++) {
			if (!lineset_has(set, line))
				continue;
			lineset_remove(set, line);
			*loss_time = MAX(*loss_time, dead[i].batch_time);
		}
	}
}

static int add_lengths(struct scan *scan, const struct lineset *set, uint64_t *bytes,
		       struct error *err)
{
	for (uint32_t page = 0; page < segment_pages(scan->segment); page++) {
		const uint32_t *lengths;

		if (!lineset_page_any(set, page))
			continue;
		TRY(scan_part(scan, COLUMN_LENGTH, page, lineset_in_page(set, page), &lengths,
			      err));
		*bytes += lineset_sum_page(set, page * PAGE_LINES, lengths);
	}
	return 0;
}

static int measure(struct scan *scan, const struct lineset *set, struct finding *found,
		   struct error *err)
{
	found->lines = lineset_count(set);
	if (found->lines == scan->segment->lines)
		found->bytes = scan->segment->bytes;
	else
		TRY(add_lengths(scan, set, &found->bytes, err));
	put_bitmap_runs(&found->runs, set->words, set->size);
	return lines_digest(scan->snapshot->store, scan->segment, buf_slice(&found->runs),
			    &found->digest, err);
}

enum { AT_ONCE = 256 }; /* segments */

struct finder {
	const struct snapshot *snapshot;
	struct search searches[PARALLEL_THREADS];
	struct scan scans[PARALLEL_THREADS];
	size_t positions[AT_ONCE]; /* of the segments in hand */
	struct finding findings[AT_ONCE];
};

static void finder_release(struct finder *f)
{
	for (int i = 0; i < PARALLEL_THREADS; i++) {
		search_release(&f->searches[i]);
		scan_release(&f->scans[i]);
	}
	for (int i = 0; i < AT_ONCE; i++)
		buf_release(&f->findings[i].runs);
}

static int find(void *context, unsigned member, size_t index, struct error *err)
{
	struct finder *f = context;
	struct finding *found = &f->findings[index];
	const struct segment *segment = f->snapshot->segments.at[f->positions[index]];
	struct scan *scan = &f->scans[member];
	struct lineset set;

	TRY(cancel_check(err));
	scan_segment(scan, segment);
	lineset_all(&set, segment);

	int any = search_keep(&f->searches[member], scan, &set, err);

	if (any <= 0)
		return any;
	remove_dead(scan, &set, &found->loss_time);
	return measure(scan, &set, found, err);
}

/* Empties the finding. */
static int add_span(struct selection *selection, const struct segment *segment,
		    struct finding *found, struct error *err)
{
	struct span *span = &selection->total;

	selection->loss_time = MAX(selection->loss_time, found->loss_time);
	if (found->lines) {
		buf_add(&selection->runs.tail, buf_slice(&found->runs));
		span->segment = segment;
		span->lines_end += found->lines;
		span->bytes_end += found->bytes;
		span->runs_end = spool_size(&selection->runs);
		span->digest += found->digest;
		span->layout = span->layout * 31 + segment->salt;
		vec_push(&selection->spans, *span);
	}
	buf_release(&found->runs);
	*found = (struct finding){ 0 };
	return spool_drain(&selection->runs, err);
}

int selection_add_span(struct selection *selection, struct scan *scan, const struct lineset *set,
		       struct error *err)
{
	struct finding found = { 0 };
	int status = measure(scan, set, &found, err);

	if (status >= 0)
		return add_span(selection, scan->segment, &found, err);
	buf_release(&found.runs);
	return status;
}

/*
 * A second thread joins in once the search has proved slow enough to pay for one, or at once if it
 * is sure to be. An unsettled query looks at the whole store when it starts, which each thread
 * would do again.
 */
static int find_all(struct selection *selection, struct finder *f, size_t first, struct error *err)
{
	enum { SLOW_NS = 200000, MANY = 16 };
	const struct query *query = f->searches[0].query;
	AUTO_FREE struct segment_set likely = segment_set_from(f->snapshot, first);

	query_keep_segments(query, f->snapshot, &likely);

	int64_t slow_at = query && !query->unsettled ? steady_ns() + SLOW_NS : INT64_MAX;

	if (slow_at != INT64_MAX && query->cost > COST_EXTENTS &&
	    (query->cost >= COST_STRINGS || segment_set_size(&likely) >= MANY))
		slow_at = 0;

	for (size_t next = segment_set_next(&likely, 0); next < likely.count;) {
		size_t most = steady_ns() < slow_at ? 1 : AT_ONCE;
		size_t taken = 0;

		for (; taken < most && next < likely.count;
		     next = segment_set_next(&likely, next + 1))
			f->positions[taken++] = next;
		TRY(parallel_for_slow(0, taken, find, f, err));
		for (size_t i = 0; i < taken; i++)
			TRY(add_span(selection, f->snapshot->segments.at[f->positions[i]],
				     &f->findings[i], err));
	}
	return 0;
}

/* Takes what `earlier` has of the first so many segments. */
static int take_over(struct selection *selection, const struct selection *earlier, size_t segments,
		     struct error *err)
{
	uint64_t last = selection->snapshot->segments.at[segments - 1]->id;
	size_t spans =
		partition_point(i, earlier->spans.len, earlier->spans.at[i].segment->id <= last);

	selection->total = selection_before(earlier, spans);
	selection->loss_time = earlier->loss_time;
	for (uint64_t at = 0, end = selection->total.runs_end; at < end;) {
		size_t n = MIN(end - at, 1 << 20);

		TRY(spool_read(&earlier->runs, at, buf_room(&selection->runs.tail, n), n, err));
		selection->runs.tail.len += n;
		at += n;
		TRY(spool_drain(&selection->runs, err));
	}
	for (size_t i = 0; i < spans; i++)
		vec_push(&selection->spans, earlier->spans.at[i]);
	return 0;
}

/* Appends a span's lines, as db/codec/runs.h stores them. */
static int read_runs(const struct selection *selection, size_t span, struct buf *out,
		     struct error *err)
{
	uint64_t start = selection_before(selection, span).runs_end;
	size_t size = selection->spans.at[span].runs_end - start;

	TRY(spool_read(&selection->runs, start, buf_room(out, size), size, err));
	out->len += size;
	return 0;
}

/* The last span usually has the latest batch, and then no other is read. */
static int note_lines(struct selection *selection, struct error *err)
{
	int64_t latest = selection->loss_time;
	AUTO_BUF runs = { 0 };

	for (size_t span = selection->spans.len; span--; runs.len = 0) {
		const struct segment *segment = selection->spans.at[span].segment;

		if (segment->batch_time <= latest && !segment->sections[SECTION_REREADS].chunks)
			continue;
		TRY(read_runs(selection, span, &runs, err));
		TRY(lines_latest_batch(selection->snapshot->store, segment, buf_slice(&runs),
				       &latest, err));
		TRY(lines_latest_reread(selection->snapshot->store, segment, buf_slice(&runs),
					&selection->reread_time, err));
	}
	mtime_note((struct mtime_inputs){ latest, .reread_time = selection->reread_time });
	return 0;
}

int selection_run(const struct query *query, const struct snapshot *snapshot,
		  const struct selection *earlier, struct selection **out, struct error *err)
{
	AUTO_DROP struct selection *selection = selection_new(snapshot);
	AUTO(finder_release)
	struct finder f = { snapshot, { { query }, { query } }, { { snapshot }, { snapshot } } };
	bool settled = earlier && !(query && query->unsettled);
	size_t done = settled ? snapshot_common(earlier->snapshot, snapshot) : 0;

	if (done)
		TRY(take_over(selection, earlier, done, err));
	TRY(find_all(selection, &f, done, err));
	TRY(note_lines(selection, err));
	if (query && query->is_derived) /* it may have lost lines to a rebuild */
		mtime_note_batch(snapshot->reread_time);
	*out = TAKE(selection);
	return 0;
}

int selection_span(const struct selection *selection, size_t span, struct scan *scan,
		   struct lineset *set, struct error *err)
{
	AUTO_BUF bytes = { 0 };

	TRY(cancel_check(err));
	TRY(read_runs(selection, span, &bytes, err));

	struct wire runs = { buf_slice(&bytes) };

	scan_segment(scan, selection->spans.at[span].segment);
	lineset_none(set, scan->segment);
	for (struct range run = { 0 }; get_run(&runs, &run, scan->segment->lines);)
		lineset_add_range(set, run.start, run.end);
	return 0;
}

/* A probe keeps at most 16 MiB of decoded spans. */
enum { PROBE_SLOTS = 2048 };

struct probed_span {
	size_t span;
	struct lineset set;
};

void selection_probe_release(struct selection_probe *probe)
{
	for (size_t i = 0; probe->slots && i < PROBE_SLOTS; i++)
		free(probe->slots[i]);
	free(probe->slots);
}

static int probe_load(struct selection_probe *probe, size_t span, struct error *err)
{
	if (!probe->slots)
		probe->slots = xcalloc(PROBE_SLOTS, sizeof(struct probed_span *));

	struct probed_span **slot = &probe->slots[span % PROBE_SLOTS];

	if (*slot && (*slot)->span == span)
		return 0;

	AUTO_SCAN scan = { probe->selection->snapshot };

	*slot = *slot ? *slot : NEW(struct probed_span);
	(*slot)->span = SIZE_MAX;
	TRY(selection_span(probe->selection, span, &scan, &(*slot)->set, err));
	(*slot)->span = span;
	return 0;
}

/* Of those of the lines that lie in this span's segment. */
static int count_in_span(struct selection_probe *probe, size_t span, struct line_range lines,
			 struct error *err)
{
	const struct selection *selection = probe->selection;
	const struct segment *segment = selection->spans.at[span].segment;
	uint32_t first = (uint32_t)(MAX(lines.first, segment->id) - segment->id);
	uint32_t end = (uint32_t)MIN(lines.first + lines.count - segment->id, segment->lines);
	int count = 0;

	if (selection->spans.at[span].lines_end - selection_before(selection, span).lines_end ==
	    segment->lines)
		return (int)(end - first);
	TRY(probe_load(probe, span, err));
	for (uint32_t line = first; line < end; line++)
		count += lineset_has(&probe->slots[span % PROBE_SLOTS]->set, line);
	return count;
}

int selection_probe_count(struct selection_probe *probe, struct line_range lines, struct error *err)
{
	const struct selection *selection = probe->selection;
	const struct span *spans = selection->spans.at;
	size_t span =
		partition_point(i, selection->spans.len,
				spans[i].segment->id + spans[i].segment->lines <= lines.first);
	int count = 0;

	for (; span < selection->spans.len && spans[span].segment->id < lines.first + lines.count;
	     span++) {
		int more = count_in_span(probe, span, lines, err);

		TRY(more);
		count += more;
	}
	return count;
}

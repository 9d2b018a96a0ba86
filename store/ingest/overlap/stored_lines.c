#include "ingest/overlap/stored_lines.h"

#include "ingest/overlap/keyed_text.h"
#include "ingest/source/candidates.h"

void partner_release(struct partner *p)
{
	source_release(&p->source);
	vec_release(&p->counts);
}

int partner_load(struct session *s, const struct incoming *a, uint32_t id, bool needs_header,
		 struct partner *out)
{
	uint64_t first_line = first_line_hash(buf_slice(&a->head));
	AUTO_ORIGIN origin = { 0 };
	struct source_file record;

	out->last_time = TIME_NONE;
	if (id >= s->snapshot->source_count)
		return 0;
	TRY(source_get(s->snapshot, id, &out->source, s->err));
	for (uint32_t i = 0; i < out->source.files.len && !out->source.forgotten; i++) {
		TRY(source_file_get(s->snapshot, &out->source, i, &record, s->err));
		TRY(origin_get(s->snapshot, &out->source, i, &origin, s->err));

		vec_push(&out->counts, (record.first_line_hash == first_line || !needs_header) &&
					       may_share_lines(a, &origin));
		if (!*vec_last(&out->counts))
			continue;
		out->has_files = true;
		out->last = record;
		out->last_time = MAX(out->last_time, record.times.last);
		out->last_time =
			MAX(out->last_time, time_from_columns(record.times.carry.seconds, 0));
	}
	return 0;
}

struct partner_walk {
	const struct partner *partner;
	struct partner_start start;
	void (*visit)(void *context, const struct partner_line *line);
	void *context;
	struct buf text;
};

static int walk_extent(struct scan *scan, const struct extent *extent, struct partner_walk *w,
		       struct error *err)
{
	const struct partner *p = w->partner;

	if (extent->source != p->source.id || extent->file >= p->counts.len ||
	    !p->counts.at[extent->file] || extent->number + extent->count <= w->start.number)
		return 0;
	for (uint32_t i = extent->start; i < extent->start + extent->count; i++) {
		struct partner_line line = {
			.is_tail = p->last.tail_bytes && p->last.tail_line == scan->segment->id + i
		};

		if (snapshot_is_dead(scan->snapshot, scan->segment->id, i))
			continue;
		w->text.len = 0;
		TRY(scan_line(scan, i, &w->text, err));
		TRY(scan_value(scan, COLUMN_SECONDS, i, &line.seconds, err));
		line.text = slice_head(buf_slice(&w->text), w->text.len - 1);
		w->visit(w->context, &line);
	}
	return 0;
}

static int walk_segments(struct scan *scan, struct partner_walk *w, struct error *err)
{
	const struct snapshot *snapshot = scan->snapshot;
	const struct source *source = &w->partner->source;

	for (size_t i = snapshot_find(snapshot, source->first_line);
	     i < snapshot->segments.len && snapshot->segments.at[i]->id <= source->last_line; i++) {
		if (w->start.time && snapshot->segments.at[i]->max_time < w->start.time)
			continue;
		scan_segment(scan, snapshot->segments.at[i]);
		TRY(scan_extents(scan, err));
		vec_each(extent, &scan->extents)
			TRY(walk_extent(scan, extent, w, err));
	}
	return 0;
}

int partner_walk(struct session *s, const struct partner *p, struct partner_start start,
		 void (*visit)(void *context, const struct partner_line *line), void *context)
{
	struct partner_walk w = { p, start, visit, context };
	AUTO_SCAN scan = { s->snapshot };
	int status = walk_segments(&scan, &w, s->err);

	buf_release(&w.text);
	return status;
}

static int search_segment(struct session *s, struct scan *scan, uint32_t seconds, uint64_t hash,
			  struct id_list *ids)
{
	const struct extent *extent;
	AUTO_BUF text = { 0 };
	uint64_t pages;
	uint32_t has;

	TRY(scan_pages_between(scan, seconds, seconds, &pages, s->err));
	for (uint32_t i = 0; i < scan->segment->lines; i++) {
		if (!(pages >> i / PAGE_LINES & 1)) {
			i += PAGE_LINES - 1;
			continue;
		}
		TRY(scan_value(scan, COLUMN_SECONDS, i, &has, s->err));
		if (has != seconds)
			continue;
		text.len = 0;
		TRY(scan_line(scan, i, &text, s->err));
		if (line_hash(buf_slice(&text)) != hash)
			continue;
		TRY(scan_extent_of(scan, i, &extent, s->err));
		add_source_once(s, extent->source, ids);
	}
	return 0;
}

int find_sources_with_line(struct session *s, uint32_t seconds, uint64_t hash, struct id_list *ids)
{
	int64_t time = (int64_t)seconds * MICROS;
	AUTO_SCAN scan = { s->snapshot };

	vec_each(segment, &s->snapshot->segments) {
		if ((*segment)->max_time < time || (*segment)->min_time >= time + MICROS)
			continue;
		scan_segment(&scan, *segment);
		TRY(search_segment(s, &scan, seconds, hash, ids));
	}
	return 0;
}

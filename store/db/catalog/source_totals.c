#include "db/catalog/source_totals.h"

#include "db/catalog/union_sources.h"

void source_counter_release(struct source_counter *counter)
{
	free(counter->hidden);
}

static int add_hidden(struct line_times *totals, struct scan *scan, const struct segment *segment,
		      struct error *err)
{
	size_t count;
	const struct dead_range *dead = snapshot_dead(scan->snapshot, segment, &count);
	const struct extent *extent;

	scan_segment(scan, segment);
	for (size_t i = 0; i < count; i++) {
		for (struct range rest = dead_within(&dead[i], segment), part;
		     dead_is_hidden(&dead[i]) && rest.start < rest.end; rest.start = part.end) {
			TRY(scan_extent_of(scan, rest.start, &extent, err));
			part = (struct range){ rest.start,
					       MIN(rest.end, extent->start + extent->count) };
			TRY(line_times_add(&totals[extent->source], scan, part, err));
		}
	}
	return 0;
}

static int count_hidden(struct source_counter *counter, struct error *err)
{
	const struct snapshot *all = counter->snapshot;
	AUTO_SCAN scan = { all };

	counter->hidden = xcalloc(all->source_count, sizeof(*counter->hidden));
	vec_each(segment, &all->segments)
		TRY(add_hidden(counter->hidden, &scan, *segment, err));
	vec_each(segment, &all->store->several->hidden_segments)
		TRY(add_hidden(counter->hidden, &scan, *segment, err));
	return 0;
}

static int add_files(const struct snapshot *snapshot, const struct source *source,
		     struct source_totals *out, struct error *err)
{
	out->lines += source->live_lines;
	for (uint32_t i = 0; i < source->files.len; i++) {
		struct source_file file;

		TRY(source_file_get(snapshot, source, i, &file, err));
		time_span_add(&out->first, &out->last, file.times.first);
		time_span_add(&out->first, &out->last, file.times.last);
		out->untimed += file.times.untimed;
	}
	return 0;
}

static int add_parts(const struct store_history *history, uint32_t id, struct source_totals *out,
		     struct error *err)
{
	AUTO_SOURCE part = { 0 };

	history_each(member, history) {
		if (id >= member->snapshot->source_count)
			continue;
		TRY(source_get(member->snapshot, id, &part, err));
		TRY(part.live_lines ? add_files(member->snapshot, &part, out, err) : 0);
	}
	return 0;
}

int source_totals(struct source_counter *counter, const struct source *source,
		  struct source_totals *out, struct error *err)
{
	const struct store_union *u = counter->snapshot->store->several;

	*out = (struct source_totals){ .first = TIME_NONE, .last = TIME_NONE };
	if (!u)
		return add_files(counter->snapshot, source, out, err);

	const struct store_history *history = union_history_of(u, source->id);

	TRY(add_parts(history, source->id - history->members->first_source, out, err));
	TRY(counter->hidden ? 0 : count_hidden(counter, err));

	const struct line_times *hidden = &counter->hidden[source->id];

	out->lines -= MIN(out->lines, hidden->timed + hidden->untimed);
	out->untimed -= MIN(out->untimed, hidden->untimed);
	return 0;
}

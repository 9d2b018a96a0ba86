#include "query/group_counts.h"

#include "base/hostlist.h"
#include "base/parallel_for.h"
#include "base/zone.h"
#include "db/catalog/templates.h"
#include "db/segment/chunk.h"

static const struct group_count no_lines = { 0, TIME_NONE, TIME_NONE };

/* The selected lines of one page, side by side. */
struct picked {
	struct scan *scan;
	uint32_t page, count;
	bool whole;
	uint16_t lines[PAGE_LINES]; /* within the page, unless it is whole */
	const int64_t *times;       /* NULL unless they were asked for */
	int64_t time_room[PAGE_LINES];
};

void group_counts_release(struct group_counts *groups)
{
	free(groups->hosts.at);
	intern_release(&groups->listed_hosts);
	free(groups->levels.at);
	free(groups->sources.at);
	free(groups->days.at);
	free(groups->templates.at);
	free(groups->histogram);
}

static bool pick_page(struct picked *p, const struct lineset *set, uint32_t page)
{
	const uint64_t *words = &set->words[(size_t)page * PAGE_WORDS];
	uint64_t all = UINT64_MAX;
	uint32_t count = 0;

	for (uint32_t w = 0; w < PAGE_WORDS; w++)
		all &= words[w];
	p->whole = all == UINT64_MAX;
	for (uint32_t w = 0; w < PAGE_WORDS && !p->whole; w++)
		for (uint64_t bits = words[w]; bits; bits &= bits - 1)
			p->lines[count++] = (uint16_t)(w * 64 + (uint32_t)__builtin_ctzll(bits));
	p->page = page;
	p->count = p->whole ? PAGE_LINES : count;
	return p->count;
}

static int pick_column(const struct picked *p, enum column column, uint32_t *restrict out,
		       struct error *err)
{
	const uint32_t *values;

	TRY(scan_page(p->scan, column, p->page, &values, err));
	if (p->whole)
		memcpy(out, values, PAGE_LINES * sizeof(*out));
	else
		for (uint32_t i = 0; i < p->count; i++)
			out[i] = values[p->lines[i]];
	return 0;
}

static int pick_times(struct picked *p, struct error *err)
{
	uint32_t seconds[PAGE_LINES];
	uint32_t nanos[PAGE_LINES];

	TRY(pick_column(p, COLUMN_SECONDS, seconds, err));
	TRY(pick_column(p, COLUMN_NANOS, nanos, err));
	for (uint32_t i = 0; i < p->count; i++)
		p->time_room[i] = time_from_columns(seconds[i], nanos[i]);
	p->times = p->time_room;
	return 0;
}

static void row_add(struct group_count *row, uint64_t lines, int64_t first, int64_t last)
{
	row->lines += lines;
	/* Unsigned, TIME_NONE comes after every time. */
	row->first = (int64_t)MIN((uint64_t)row->first, (uint64_t)first);
	row->last = MAX(row->last, last);
}

static void row_add_picked(struct group_count *row, const struct picked *p, uint32_t start,
			   uint32_t end)
{
	struct group_count sum = no_lines;

	for (uint32_t i = start; p->times && i < end; i++)
		row_add(&sum, 0, p->times[i], p->times[i]);
	row_add(row, end - start, sum.first, sum.last);
}

/* Where the values that equal the one at `start` end. */
static uint32_t run_end(const uint32_t *values, uint32_t start, uint32_t count)
{
	uint32_t end = start + 1;

	while (end < count && values[end] == values[start])
		end++;
	return end;
}

static int count_hosts(struct group_counts *t, const struct picked *p, struct error *err)
{
	uint32_t hosts[PAGE_LINES];

	TRY(pick_column(p, COLUMN_HOST, hosts, err));
	if (p->times)
		for (uint32_t i = 0; i < p->count; i++)
			row_add(&t->hosts.at[hosts[i]], 1, p->times[i], p->times[i]);
	else
		for (uint32_t i = 0; i < p->count; i++)
			t->hosts.at[hosts[i]].lines++;
	return 0;
}

static int count_levels(struct group_counts *t, const struct picked *p, struct error *err)
{
	uint32_t flags[PAGE_LINES];

	TRY(pick_column(p, COLUMN_FLAGS, flags, err));
	for (uint32_t i = 0, end; i < p->count; i = end) {
		end = run_end(flags, i, p->count);
		row_add_picked(&t->levels.at[flags[i] & FLAG_LEVEL], p, i, end);
	}
	return 0;
}

static int count_templates(struct group_counts *t, const struct picked *p, struct error *err)
{
	uint32_t templates[PAGE_LINES];

	TRY(pick_column(p, COLUMN_TEMPLATE, templates, err));
	for (uint32_t i = 0, end; i < p->count; i = end) {
		end = run_end(templates, i, p->count);
		row_add_picked(&t->templates.at[templates[i]], p, i, end);
	}
	return 0;
}

static int count_sources(struct group_counts *t, const struct picked *p, struct error *err)
{
	uint32_t base = p->page * PAGE_LINES;

	for (uint32_t i = 0, end; i < p->count; i = end) {
		const struct extent *extent;

		TRY(scan_extent_of(p->scan, base + (p->whole ? i : p->lines[i]), &extent, err));

		uint32_t limit = extent->start + extent->count - base;

		end = p->whole ? MIN(limit, PAGE_LINES)
			       : (uint32_t)partition_point(k, p->count, p->lines[k] < limit);
		row_add_picked(&t->sources.at[extent->source], p, i, end);
	}
	return 0;
}

static int count_days(struct group_counts *t, const struct picked *p, struct error *err)
{
	uint32_t seconds[PAGE_LINES];

	TRY(pick_column(p, COLUMN_SECONDS, seconds, err));
	for (uint32_t i = 0, end; i < p->count; i = end) {
		int64_t utc = seconds[i];
		int64_t row = utc ? floor_div(utc + zone_offset(utc), DAY) - t->first_day + 1 : 0;

		if ((uint64_t)row >= t->days.len)
			return segment_damaged(p->scan->snapshot->store, p->scan->segment, err);
		end = run_end(seconds, i, p->count);
		row_add_picked(&t->days.at[row], p, i, end);
	}
	return 0;
}

/* `count` for a time outside them all. */
static size_t bucket_of(const struct time_buckets *buckets, int64_t second)
{
	if (second < buckets->start)
		return buckets->count;
	return MIN((size_t)((second - buckets->start) / buckets->width), buckets->count);
}

static int count_buckets(struct group_counts *t, const struct picked *p, struct error *err)
{
	uint32_t seconds[PAGE_LINES];
	uint32_t flags[PAGE_LINES];

	TRY(pick_column(p, COLUMN_SECONDS, seconds, err));
	TRY(pick_column(p, COLUMN_FLAGS, flags, err));
	for (uint32_t i = 0, end; i < p->count; i = end) {
		size_t bucket = bucket_of(&t->buckets, seconds[i]);

		end = i + 1;
		if (!seconds[i] || bucket == t->buckets.count)
			continue;

		int64_t start = t->buckets.start + (int64_t)bucket * t->buckets.width;
		int64_t stop = start + t->buckets.width;

		start = MAX(start, 1);
		while (end < p->count && flags[end] == flags[i] && seconds[end] >= start &&
		       seconds[end] < stop)
			end++;
		t->histogram[bucket][flags[i] & FLAG_LEVEL] += end - i;
	}
	return 0;
}

enum { TALLY_BUCKETS = GROUP_WITH_TIMES * 2 };

static int count_page(struct group_counts *t, unsigned parts, struct picked *p, struct error *err)
{
	if (parts & GROUP_WITH_TIMES)
		TRY(pick_times(p, err));
	if (parts & GROUP_BY_HOST)
		TRY(count_hosts(t, p, err));
	if (parts & GROUP_BY_LEVEL)
		TRY(count_levels(t, p, err));
	if (parts & GROUP_BY_SOURCE)
		TRY(count_sources(t, p, err));
	if (parts & GROUP_BY_TEMPLATE)
		TRY(count_templates(t, p, err));
	if (parts & GROUP_BY_DAY)
		TRY(count_days(t, p, err));
	return parts & TALLY_BUCKETS ? count_buckets(t, p, err) : 0;
}

/* Whether all of the segment lies in one bucket, where it is then counted. */
static bool count_one_bucket(struct group_counts *t, const struct segment *segment)
{
	size_t bucket = bucket_of(&t->buckets, segment->min_time / MICROS);

	if (segment->untimed || bucket == t->buckets.count ||
	    bucket != bucket_of(&t->buckets, segment->max_time / MICROS))
		return false;
	for (int level = 0; level < LEVEL_COUNT; level++)
		t->histogram[bucket][level] += segment->level_lines[level];
	return true;
}

/* Counts a whole segment from its totals, and leaves the parts for which they are not enough. */
static int count_totals(struct group_counts *t, unsigned *parts, struct scan *scan,
			struct error *err)
{
	if ((*parts & (GROUP_BY_LEVEL | GROUP_WITH_TIMES)) == GROUP_BY_LEVEL) {
		for (int level = 0; level < LEVEL_COUNT; level++)
			t->levels.at[level].lines += scan->segment->level_lines[level];
		*parts &= ~(unsigned)GROUP_BY_LEVEL;
	}
	if ((*parts & (GROUP_BY_TEMPLATE | GROUP_WITH_TIMES)) == GROUP_BY_TEMPLATE) {
		TRY(scan_templates(scan, err));
		vec_each(use, &scan->templates)
			t->templates.at[use->id].lines += use->lines;
		*parts &= ~(unsigned)GROUP_BY_TEMPLATE;
	}
	if (*parts & TALLY_BUCKETS && count_one_bucket(t, scan->segment))
		*parts &= ~(unsigned)TALLY_BUCKETS;
	return 0;
}

static bool span_is_whole(const struct selection *selection, size_t span)
{
	return selection->spans.at[span].lines_end - selection_before(selection, span).lines_end ==
	       selection->spans.at[span].segment->lines;
}

static struct group_table rows_new(size_t count)
{
	struct group_table rows = { xrealloc(NULL, count + 1, sizeof(*rows.at)), count };

	for (size_t i = 0; i < count; i++)
		rows.at[i] = no_lines;
	return rows;
}

/* A local day is at most one away from the day in UTC. */
static void make_days(struct group_counts *t, const struct selection *selection)
{
	struct group_count all = no_lines;

	vec_each(span, &selection->spans)
		row_add(&all, 0, span->segment->min_time, span->segment->max_time);
	if (all.first == TIME_NONE) {
		t->days = rows_new(1);
		return;
	}
	t->first_day = all.first / MICROS / DAY - 1;
	t->days = rows_new((size_t)(all.last / MICROS / DAY + 3 - t->first_day));
}

static void make_rows(struct group_counts *t, const struct selection *selection)
{
	if (t->parts & GROUP_BY_HOST)
		t->hosts = rows_new(intern_count(&selection->snapshot->hosts->names));
	if (t->parts & GROUP_BY_LEVEL)
		t->levels = rows_new(LEVEL_COUNT);
	if (t->parts & GROUP_BY_SOURCE)
		t->sources = rows_new(selection->snapshot->source_count);
	if (t->parts & GROUP_BY_TEMPLATE)
		t->templates = rows_new(selection->snapshot->template_count + 1);
	if (t->parts & GROUP_BY_DAY)
		make_days(t, selection);
	if (t->buckets.count)
		t->histogram = xcalloc(t->buckets.count, sizeof(*t->histogram));
}

struct counting {
	const struct selection *selection;
	struct group_counts *tallies[PARALLEL_THREADS];
	struct scan scans[PARALLEL_THREADS];
};

static int count_span(void *context, unsigned member, size_t span, struct error *err)
{
	struct counting *c = context;
	struct group_counts *groups = c->tallies[member];
	struct picked picked = { &c->scans[member] };
	unsigned parts = groups->parts | (groups->buckets.count ? TALLY_BUCKETS : 0);
	struct lineset set;

	if (!picked.scan->snapshot && member)
		make_rows(groups, c->selection);
	picked.scan->snapshot = c->selection->snapshot;
	scan_segment(picked.scan, c->selection->spans.at[span].segment);
	if (span_is_whole(c->selection, span))
		TRY(count_totals(groups, &parts, picked.scan, err));
	if (!parts)
		return 0;
	TRY(selection_span(c->selection, span, picked.scan, &set, err));
	for (uint32_t page = 0; page < segment_pages(picked.scan->segment); page++)
		if (pick_page(&picked, &set, page))
			TRY(count_page(groups, parts, &picked, err));
	return 0;
}

static void add_rows(struct group_table *rows, const struct group_table *more)
{
	for (size_t i = 0; i < more->len; i++)
		row_add(&rows->at[i], more->at[i].lines, more->at[i].first, more->at[i].last);
}

struct spreading {
	struct group_counts *groups;
	const struct interner *hosts;
	struct group_count list;
	size_t room; /* for rows */
};

static int add_to_member(struct slice name, void *context, UNUSED struct error *err)
{
	struct spreading *s = context;
	struct group_table *rows = &s->groups->hosts;
	size_t row = intern_find(s->hosts, name);

	if (row == INTERN_NONE)
		row = intern_count(s->hosts) + intern(&s->groups->listed_hosts, name);
	if (row == s->room)
		rows->at = xrealloc(rows->at, s->room *= 2, sizeof(*rows->at));
	if (row == rows->len)
		rows->at[rows->len++] = no_lines;
	row_add(&rows->at[row], s->list.lines, s->list.first, s->list.last);
	return 0;
}

static void spread_lists(struct group_counts *groups, const struct interner *hosts)
{
	struct spreading s = { groups, hosts, .room = groups->hosts.len };
	struct error ignored;

	for (uint32_t id = 1, count = (uint32_t)groups->hosts.len; id < count; id++) {
		s.list = groups->hosts.at[id];
		if (s.list.lines && host_is_list(intern_text(hosts, id)) &&
		    hostlist_each(intern_text(hosts, id), add_to_member, &s, &ignored) >= 0)
			groups->hosts.at[id] = no_lines;
	}
}

struct slice group_counts_host(const struct group_counts *groups, const struct snapshot *snapshot,
			       uint32_t row)
{
	const struct interner *hosts = &snapshot->hosts->names;

	return row < intern_count(hosts)
		       ? intern_text(hosts, row)
		       : intern_text(&groups->listed_hosts, row - intern_count(hosts));
}

int group_counts_run(struct group_counts *groups, const struct selection *selection,
		     struct error *err)
{
	AUTO_GROUP_COUNTS more = { groups->parts, groups->buckets };
	struct counting c = { selection, { groups, &more } };

	make_rows(groups, selection);

	int status = parallel_for(0, selection->spans.len, count_span, &c, err);

	for (int i = 0; i < PARALLEL_THREADS; i++)
		scan_release(&c.scans[i]);
	add_rows(&groups->hosts, &more.hosts);
	spread_lists(groups, &selection->snapshot->hosts->names);
	add_rows(&groups->levels, &more.levels);
	add_rows(&groups->sources, &more.sources);
	add_rows(&groups->days, &more.days);
	add_rows(&groups->templates, &more.templates);
	for (size_t i = 0; more.histogram && i < more.buckets.count; i++)
		for (int level = 0; level < LEVEL_COUNT; level++)
			groups->histogram[i][level] += more.histogram[i][level];
	return status;
}

struct civil group_counts_day(const struct group_counts *groups, size_t row)
{
	return civil_from_seconds((groups->first_day + (int64_t)row - 1) * DAY);
}

static int widen(struct group_count *total, const struct selection *selection, size_t span,
		 struct picked *p, struct error *err)
{
	const struct segment *segment = selection->spans.at[span].segment;
	struct lineset set;

	if (span_is_whole(selection, span))
		row_add(total, 0, segment->min_time, segment->max_time);
	if ((uint64_t)segment->min_time >= (uint64_t)total->first &&
	    segment->max_time <= total->last)
		return 0;
	TRY(selection_span(selection, span, p->scan, &set, err));
	for (uint32_t page = 0; page < segment_pages(segment); page++) {
		if (!pick_page(p, &set, page))
			continue;
		TRY(pick_times(p, err));
		row_add_picked(total, p, 0, p->count);
	}
	return 0;
}

int group_counts_total(const struct selection *selection, struct group_count *out,
		       struct error *err)
{
	AUTO_SCAN scan = { selection->snapshot };
	struct picked picked = { &scan };
	size_t spans = selection->spans.len;

	*out = no_lines;
	/* The last span goes first: with the earliest, it mostly encloses all the others. */
	for (size_t i = 0; i < spans; i++)
		TRY(widen(out, selection, i ? i - 1 : spans - 1, &picked, err));
	out->lines = selection->total.lines_end;
	return 0;
}

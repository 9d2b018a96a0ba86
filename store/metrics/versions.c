#include "metrics/versions.h"

#include "base/zone.h"
#include "db/catalog/origin.h"
#include "db/snapshot/cached.h"
#include "facts/counter/filter_block.h"
#include "facts/facts.h"
#include "formats/reader.h"

/* Consecutive lines of a source that came from one file. */
struct file_stretch {
	uint32_t file;
	struct block_range lines;
};

struct file_history {
	const struct snapshot *snapshot;
	struct source source;
	VEC(struct file_stretch) stretches;
	struct file_fate {
		int64_t mtime;
		bool is_overwritten;
		uint32_t age; /* 1 for the latest earlier version, and so on; 0 if it is none */
	} * files;
};

static void history_release(struct file_history *h)
{
	source_release(&h->source);
	vec_release(&h->stretches);
	free(h->files);
}

static void versions_free(void *object)
{
	struct run_versions *v = object;

	vec_each(version, &v->earlier)
		vec_release(&version->ranges);
	vec_release(&v->earlier);
	vec_release(&v->current);
	intern_release(&v->times);
	free(v);
}

static int add_extent(UNUSED struct scan *scan, const struct extent *extent, void *context,
		      UNUSED struct error *err)
{
	struct file_history *h = context;

	if (extent->file < h->source.files.len)
		vec_push(&h->stretches,
			 (struct file_stretch){ extent->file, { h->source.id, extent->number } });
	return 0;
}

static int compare_stretches(const void *left, const void *right)
{
	const struct file_stretch *a = left;
	const struct file_stretch *b = right;

	return a->lines.first != b->lines.first ? COMPARE(a->lines.first, b->lines.first)
						: COMPARE(a->file, b->file);
}

/*
 * Archives hold a source's lines out of order. A stretch reaches up to the next one, as a block may
 * end on a line that has expired since.
 */
static void join_stretches(struct file_history *h)
{
	struct file_stretch *at = h->stretches.at;
	size_t kept = 0;

	vec_sort(&h->stretches, compare_stretches);
	for (size_t i = 0; i < h->stretches.len; i++)
		if (!kept || at[kept - 1].file != at[i].file)
			at[kept++] = at[i];
	h->stretches.len = kept;
	for (size_t i = 0; i < kept; i++)
		at[i].lines.last = i + 1 < kept ? at[i + 1].lines.first - 1 : UINT64_MAX;
}

struct facts *facts_in_range(const struct snapshot *snapshot, enum fact_table table,
			     struct block_range range)
{
	AUTO_BUF first = { 0 };
	AUTO_BUF last = { 0 };

	put_run_key(&first, range.source);
	put_fixed(&first, range.first, sizeof(uint64_t));
	put_run_key(&last, range.source);
	put_fixed(&last, range.last, sizeof(uint64_t));
	return facts_open(snapshot, table, buf_slice(&first), buf_slice(&last));
}

static bool note_time(void *has_times, const struct sample *sample)
{
	*(bool *)has_times |= sample->time != TIME_NONE;
	return false;
}

static bool has_only_results(struct slice format)
{
	AUTO_FREE char *name = slice_dup(format);

	return reader_named(name) && reader_named(name)->has_only_results;
}

/* 1 if the first values among these lines are results, and no timed samples. */
static int starts_with_results(const struct snapshot *snapshot, struct block_range lines,
			       struct error *err)
{
	AUTO(facts_close_p) struct facts *runs = facts_in_range(snapshot, FACT_RUN, lines);
	AUTO(facts_close_p) struct facts *blocks = facts_in_range(snapshot, FACT_VALUES, lines);
	bool has_times = false;
	struct fact fact;
	int found = facts_next(runs, &fact, err);

	if (found <= 0 || has_only_results(get_text(&(struct wire){ fact.value })))
		return found;
	found = facts_next(blocks, &fact, err);
	if (found > 0)
		filter_block(&(struct sample_filter){ .stays = note_time, .context = &has_times },
			     fact.key, fact.value);
	return found <= 0 ? found : !has_times;
}

/* 1 if it does. The lines of a table have its samples' times, but those of an output have not. */
static int holds_results(const struct file_history *h, const struct file_stretch *stretch,
			 struct error *err)
{
	struct source_file record;

	TRY(source_file_get(h->snapshot, &h->source, stretch->file, &record, err));

	const struct reader *reader = reader_named(record.format);

	if (reader && reader->has_only_results)
		return 1;
	if (reader && reader->kind == READS_COUNTERS && !reader->begins)
		return record.times.first == TIME_NONE;
	return starts_with_results(h->snapshot, stretch->lines, err);
}

/* 1 if any file is overwritten. */
static int read_origins(struct file_history *h, struct error *err)
{
	AUTO_ORIGIN origin = { 0 };
	int any = 0;

	h->files = xcalloc(h->source.files.len + 1, sizeof(*h->files));
	for (uint32_t i = 0; h->source.files.len > 1 && i < h->source.files.len; i++) {
		TRY(origin_get(h->snapshot, &h->source, i, &origin, err));
		h->files[i].mtime = origin.mtime;
		if (origin.overwrites && origin.overwrites <= i)
			any = h->files[origin.overwrites - 1].is_overwritten = true;
	}
	return any;
}

static int read_history(struct file_history *h, struct error *err)
{
	AUTO_SCAN scan = { h->snapshot };
	int any = read_origins(h, err);
	uint32_t age = 0;

	if (any <= 0)
		return any;
	TRY(source_extents(&scan, &h->source, add_extent, h, err));
	join_stretches(h);
	for (size_t i = h->stretches.len; i--;) {
		struct file_fate *file = &h->files[h->stretches.at[i].file];
		int is_version = file->is_overwritten && !file->age
					 ? holds_results(h, &h->stretches.at[i], err)
					 : 0;

		TRY(is_version);
		if (is_version)
			file->age = ++age;
	}
	return 0;
}

static void add_range(block_ranges *ranges, struct block_range range)
{
	struct block_range *last = ranges->len ? vec_last(ranges) : NULL;

	if (last && last->source == range.source && last->last + 1 == range.first)
		last->last = range.last;
	else
		vec_push(ranges, range);
}

/* Until name_versions(), `earlier` has the latest first. */
static int add_source(struct run_versions *v, const struct snapshot *snapshot, uint32_t id,
		      struct error *err)
{
	AUTO(history_release) struct file_history h = { snapshot };

	TRY(source_get(snapshot, id, &h.source, err));
	TRY(read_history(&h, err));
	if (!h.stretches.len)
		add_range(&v->current, (struct block_range){ id, 0, UINT64_MAX });
	vec_each(stretch, &h.stretches) {
		const struct file_fate *file = &h.files[stretch->file];

		while (v->earlier.len < file->age)
			vec_push(&v->earlier, (struct run_version){ INT64_MIN });

		struct run_version *version = file->age ? &v->earlier.at[file->age - 1] : NULL;

		add_range(version ? &version->ranges : &v->current, stretch->lines);
		if (version)
			version->mtime = MAX(version->mtime, file->mtime);
	}
	return 0;
}

static void name_versions(struct run_versions *v)
{
	AUTO_BUF name = { 0 };

	for (size_t i = 0, j = v->earlier.len; i + 1 < j--; i++) {
		struct run_version later = v->earlier.at[i];

		v->earlier.at[i] = v->earlier.at[j];
		v->earlier.at[j] = later;
	}
	for (size_t i = 0; i < v->earlier.len; i++) {
		struct civil c = zone_civil(floor_div(v->earlier.at[i].mtime, MICROS));

		name.len = 0;
		buf_printf(&name, "%04d-%02d-%02dT%02d%02d%02d", c.year, c.month, c.day, c.hour,
			   c.minute, c.second);
		for (size_t plain = name.len, n = 2; intern(&v->times, buf_slice(&name)) != i;
		     n++) {
			name.len = plain;
			buf_printf(&name, ".%zu", n);
		}
	}
}

int run_versions_of(const struct snapshot *snapshot, const uint32_t *sources, size_t count,
		    struct run_versions **out, struct error *err)
{
	AUTO_FREE char *key = xprintf("%u+%zu", *sources, count);
	AUTO_CACHED place = cached_in(snapshot, CACHED_RUN_VERSIONS, key);
	AUTO_DROP struct run_versions *v = cached_get(&place);

	if (!v) {
		v = NEW(struct run_versions);
		shared_init(&v->shared, versions_free);
		for (size_t i = 0; i < count; i++)
			TRY(add_source(v, snapshot, sources[i], err));
		name_versions(v);
		cached_put(&place, v,
			   sizeof(*v) + 2 * v->times.text.cap +
				   (v->current.cap + 8 * count * v->earlier.len) *
					   sizeof(struct block_range));
	}
	*out = TAKE(v);
	return 0;
}

bool run_versions_count(const struct run_versions *versions, uint64_t line)
{
	const block_ranges *current = &versions->current;
	size_t at = partition_point(i, current->len, current->at[i].last < line);

	return at < current->len && current->at[at].first <= line;
}

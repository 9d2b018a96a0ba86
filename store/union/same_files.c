/*
 * Finds files that were ingested into two members. Sources with one path, or one name, are rivals.
 * Of their files, it has those compared (compare_files.h) that have the same first line, or of
 * which one begins within the times of the other, as a dump does that overlaps the one before.
 */
#include "base/calendar.h"
#include "db/catalog/lookup.h"
#include "db/catalog/union_sources.h"
#include "formats/reader.h"
#include "union/compare_files.h"

/* A member's entry in one of its indexes of sources. */
struct source_entry {
	uint32_t key; /* a number for its hash */
	uint32_t id;  /* in the union */
	const struct member *member;
};

struct source_entries {
	VEC(struct source_entry) list;
};

struct rivals {
	struct store_union *u;
	enum lookup_kind kind;
	struct file_comparer *comparer;
	struct id_list *losers; /* the sources that have had lines hidden */
	VEC(struct held_source) sources;
	VEC(struct held_file) files;
};

static void rivals_release(struct rivals *r)
{
	vec_each(source, &r->sources) {
		source_release(&source->own);
		free(source->places);
	}
	vec_release(&r->sources);
	vec_release(&r->files);
}

static int add_source(struct rivals *r, const struct source_entry *entry, struct error *err)
{
	AUTO_SOURCE joined = { 0 };

	TRY(union_source_joined(r->u, entry->id, &joined, err));
	if (joined.forgotten)
		return 0;
	vec_push(&r->sources, (struct held_source){ entry->member, entry->id, joined.lines });
	return source_get(entry->member->snapshot, entry->id - entry->member->first_source,
			  &vec_last(&r->sources)->own, err);
}

static int add_files(struct rivals *r, struct held_source *source, struct error *err)
{
	for (uint32_t index = 0; source->own.live_lines && index < source->own.files.len; index++) {
		struct held_file file = { source, index };
		const struct file_times *times = &file.record.times;

		TRY(source_file_get(source->member->snapshot, &source->own, index, &file.record,
				    err));

		const struct reader *reader = reader_named(file.record.format);

		file.has_job_records = reader && reader->kind == READS_RECORDS;
		/* Where all rows have expired, at most a header is left. */
		if (times->first != TIME_NONE || times->untimed >= MAX(file.record.lines, 1))
			vec_push(&r->files, file);
	}
	return 0;
}

/* Those with one path are compared once, and not again for their name. */
static bool are_rivals(const struct rivals *r, const struct held_source *a,
		       const struct held_source *b)
{
	if (a->member == b->member || a->id == b->id)
		return false;
	return strcmp(a->own.identity, b->own.identity) == 0
		       ? r->kind == BY_IDENTITY
		       : r->kind == BY_NAME && !strcmp(a->own.name, b->own.name);
}

static bool needs_comparing(const struct rivals *r, const struct held_file *a,
			    const struct held_file *b)
{
	return !a->is_hidden && !b->is_hidden && are_rivals(r, a->source, b->source);
}

/* A file's first time, or as much of it as is the same in every zone and year. */
static int64_t start_of(const struct held_file *file)
{
	int64_t first = file->record.times.first;

	return first == TIME_NONE || file->has_job_records ? first
							   : first % ((int64_t)ZONE_STEP * MICROS);
}

static int compare_starts(const struct held_file *a, const struct held_file *b)
{
	int order = COMPARE(a->record.first_line_hash, b->record.first_line_hash);

	return order ? order : COMPARE(start_of(a), start_of(b));
}

static int by_start(const void *left, const void *right)
{
	const struct held_file *a = left, *b = right;
	int order = compare_starts(a, b);

	return order ? order
		     : source_prevails(b->source, a->source) -
			       source_prevails(a->source, b->source);
}

static int compare_equal_starts(struct rivals *r, struct error *err)
{
	vec_sort(&r->files, by_start);
	vec_each(a, &r->files)
		for (struct held_file *b = a + 1;
		     b <= vec_last(&r->files) && !a->is_hidden && !compare_starts(a, b); b++)
			if (needs_comparing(r, a, b))
				TRY(compare_from_start(r->comparer, a, b, err));
	return 0;
}

static bool member_has_host(const struct member *member, uint32_t host)
{
	for (uint32_t id = 1; member->hosts.to && id < member->hosts.count; id++)
		if (member->hosts.to[id] == host)
			return true;
	return !member->hosts.to && host && host < member->hosts.count;
}

/* The stores of a thousand nodes all have /var/log/messages, so the host is looked at first. */
static int compare_with_earlier(struct rivals *r, struct held_file *const *earlier, size_t count,
				struct held_file *later, struct error *err)
{
	uint32_t host = UINT32_MAX;

	for (struct held_file *const *file = earlier; file < earlier + count; file++) {
		if (!needs_comparing(r, *file, later) ||
		    (!compare_starts(*file, later) &&
		     (*file)->record.times.first == later->record.times.first))
			continue;
		TRY(host == UINT32_MAX ? file_first_host(r->comparer, later, &host, err) : 0);
		if ((*file)->record.first_line_hash == later->record.first_line_hash ||
		    member_has_host((*file)->source->member, host))
			TRY(compare_from_first_time(r->comparer, *file, later, err));
	}
	return 0;
}

static int by_first_time(const void *a, const void *b)
{
	return COMPARE(((const struct held_file *)a)->record.times.first,
		       ((const struct held_file *)b)->record.times.first);
}

static int compare_overlaps(struct rivals *r, struct error *err)
{
	AUTO_FREE VEC(struct held_file *) open = {
		0
	}; /* whose times reach the next file's first */

	vec_sort(&r->files, by_first_time);
	vec_each(file, &r->files) {
		size_t kept = 0;

		if (file->record.times.first == TIME_NONE)
			continue;
		vec_each(earlier, &open)
			if ((*earlier)->record.times.last >= file->record.times.first)
				open.at[kept++] = *earlier;
		open.len = kept;
		TRY(open.len ? compare_with_earlier(r, open.at, open.len, file, err) : 0);
		vec_push(&open, file);
	}
	return 0;
}

/* A file that was still empty for one member. */
static bool is_empty_copy(const struct rivals *r, const struct held_source *source)
{
	if (source->size || *source->own.identity != '/' || r->kind != BY_IDENTITY)
		return false;
	vec_each(other, &r->sources)
		if (are_rivals(r, source, other) && source_prevails(other, source))
			return true;
	return false;
}

static int settle_rivals(struct rivals *r, const struct source_entry *entries, size_t count,
			 struct error *err)
{
	for (size_t i = 0; i < count; i++)
		TRY(add_source(r, &entries[i], err));
	vec_each(source, &r->sources)
		TRY(add_files(r, source, err));
	TRY(compare_equal_starts(r, err));
	TRY(compare_overlaps(r, err));
	vec_each(source, &r->sources)
		if (source->has_lost || is_empty_copy(r, source))
			vec_push(&r->losers->ids, source->id);
	return 0;
}

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct source_entry *)a)->key,
		       ((const struct source_entry *)b)->key);
}

/* Gives the entries whose key several sources have, in order of key. */
static int find_contested(const struct store_union *u, enum lookup_kind kind,
			  struct source_entries *out, struct error *err)
{
	enum { CONTESTED = INT32_MAX };
	AUTO(intern_release) struct interner hashes = { 0 };
	AUTO_FREE VEC(uint32_t) owners = { 0 }; /* by key: its only source, or CONTESTED */
	size_t kept = 0;

	vec_each(member, &u->members) {
		AUTO_FREE struct lookup_edits log = { 0 };

		TRY(lookup_entries(member->snapshot, kind, &log, err));
		vec_each(entry, &log.added) {
			uint32_t id = member->first_source + entry->id;
			uint32_t key = intern(&hashes, (struct slice){ (const char *)&entry->hash,
								       sizeof(entry->hash) });

			while (owners.len <= key)
				vec_push(&owners, id);
			owners.at[key] = owners.at[key] == id ? id : CONTESTED;
			if (entry->id < member->snapshot->source_count)
				vec_push(&out->list, (struct source_entry){ key, id, member });
		}
	}
	vec_each(entry, &out->list)
		if (owners.at[entry->key] == CONTESTED)
			out->list.at[kept++] = *entry;
	out->list.len = kept;
	vec_sort(&out->list, by_key);
	return 0;
}

static int find_live_line(struct scan *scan, const struct extent *extent, UNUSED void *context,
			  UNUSED struct error *err)
{
	struct range rest = { extent->start, extent->start + extent->count };

	return snapshot_next_live(scan->snapshot, scan->segment, &rest, &(struct range){ 0 });
}

/* A source that has no line left is not shown, and so leaves its name to its rival. */
static int hide_sources(struct store_union *u, const struct snapshot *all,
			const struct id_list *losers, struct error *err)
{
	AUTO_SCAN scan = { all };
	AUTO_SOURCE source = { 0 };

	vec_each(id, &losers->ids) {
		TRY(union_source_joined(u, *id, &source, err));

		int has_lines = source_extents(&scan, &source, find_live_line, NULL, err);

		TRY(has_lines);
		if (!u->is_source_hidden)
			u->is_source_hidden = xcalloc(all->source_count, sizeof(bool));
		u->is_source_hidden[*id] |= !has_lines;
	}
	return 0;
}

static int hide_by_key(struct store_union *u, struct snapshot *all, enum lookup_kind kind,
		       struct error *err)
{
	AUTO(file_comparer_release) struct file_comparer comparer = { { { all }, { all } } };
	AUTO_FREE struct source_entries entries = { 0 };
	AUTO(id_list_release) struct id_list losers = { 0 };

	TRY(find_contested(u, kind, &entries, err));
	for (size_t first = 0, end = 0; first < entries.list.len; first = end) {
		AUTO(rivals_release) struct rivals r = { u, kind, &comparer, &losers };

		while (end < entries.list.len &&
		       entries.list.at[end].key == entries.list.at[first].key)
			end++;
		TRY(settle_rivals(&r, entries.list.at + first, end - first, err));
	}
	snapshot_hide_lines(all, comparer.hidden.ranges.at, comparer.hidden.ranges.len);
	return hide_sources(u, all, &losers, err);
}

int hide_same_files(struct store_union *u, struct snapshot *all, struct error *err)
{
	TRY(hide_by_key(u, all, BY_IDENTITY, err));
	return hide_by_key(u, all, BY_NAME, err);
}

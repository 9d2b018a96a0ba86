#include "db/catalog/source.h"

#include <stdio.h>

#include "base/mtime_inputs.h"
#include "base/wire.h"
#include "db/catalog/lookup.h"
#include "db/catalog/record_pages.h"
#include "db/catalog/union_sources.h"

void source_release(struct source *source)
{
	free(source->name);
	free(source->identity);
	free(source->format);
	vec_release(&source->files);
	buf_release(&source->tag);
	*source = (struct source){ 0 };
}

enum { SOURCE_FORGOTTEN = 1, SOURCE_EXPIRED = 2 };

/* Most numbers are given against another that they nearly equal, so that they compress. */
void source_encode(struct buf *out, const struct source *source)
{
	uint32_t previous = source->id;

	put_text(out, slice_of(source->name));
	put_text(out, slice_of(source->identity));
	put_text(out, slice_of(source->format));
	put_text(out, buf_slice(&source->tag));
	put_uint(out, source->forgotten * SOURCE_FORGOTTEN | source->expired * SOURCE_EXPIRED);
	put_int(out, source->batch_time);
	put_uint(out, source->files.len);
	vec_each(file, &source->files) {
		put_int(out, (int64_t)*file - previous);
		previous = *file;
	}
	put_uint(out, source->lines - source->live_lines);
	put_int(out, (int64_t)(source->last_line - source->first_line - source->lines));
	put_uint(out, source->lines);
	put_uint(out, source->first_line);
}

static void source_decode(struct wire *in, struct source *out)
{
	out->name = slice_dup(get_text(in));
	out->identity = slice_dup(get_text(in));
	out->format = slice_dup(get_text(in));
	buf_add(&out->tag, get_text(in));

	uint64_t flags = get_uint(in);
	uint32_t file = out->id;

	out->forgotten = flags & SOURCE_FORGOTTEN;
	out->expired = flags & SOURCE_EXPIRED;
	out->batch_time = get_int(in);
	for (uint64_t left = get_uint(in); left && !in->bad; left--)
		vec_push(&out->files, file += (uint32_t)get_int(in));

	uint64_t dead = get_uint(in);
	uint64_t others = (uint64_t)get_int(in);

	out->lines = get_uint(in);
	out->first_line = get_uint(in);
	out->live_lines = out->lines - dead;
	out->last_line = out->first_line + out->lines + others;
}

int source_get(const struct snapshot *snapshot, uint32_t id, struct source *out, struct error *err)
{
	AUTO(record_release) struct record record = { 0 };

	if (snapshot->store->several)
		return union_source_get(snapshot, id, out, err);
	TRY(record_get(snapshot, RECORD_SOURCES, id, &record, err));
	source_release(out);
	out->id = id;
	source_decode(&record.in, out);
	mtime_note_batch(out->batch_time);
	return record_check(snapshot, RECORD_SOURCES, &record, err);
}

int source_name(const struct snapshot *snapshot, uint32_t id, struct buf *out, struct error *err)
{
	AUTO_SOURCE source = { 0 };
	MTIME_IGNORE;

	TRY(source_get(snapshot, id, &source, err));
	buf_set(out, slice_of(source.name));
	return 0;
}

static struct slice key_of(const struct source *source, enum lookup_kind kind)
{
	return kind == BY_TAG ? (source->expired ? S("") : buf_slice(&source->tag))
			      : slice_of(kind == BY_NAME ? source->name : source->identity);
}

int source_with_key(const struct snapshot *snapshot, enum lookup_kind kind, struct slice key,
		    uint32_t except, uint32_t *out, struct error *err)
{
	const struct store_union *several = snapshot->store->several;
	AUTO(id_list_release) struct id_list candidates = { 0 };
	AUTO_SOURCE source = { 0 };

	TRY(lookup_find(snapshot, kind, key, SIZE_MAX, &candidates, err));
	vec_each(id, &candidates.ids) {
		if (*id == except || *id >= snapshot->source_count)
			continue;
		TRY(several ? union_source_joined(several, *id, &source, err)
			    : source_get(snapshot, *id, &source, err));
		*out = *id;
		if (!source.forgotten && slice_eq(key_of(&source, kind), key))
			return 1;
	}
	return 0;
}

static int find(const struct snapshot *snapshot, enum lookup_kind kind, struct slice key,
		struct source *out, struct error *err)
{
	uint32_t id = 0;
	int found = kind == BY_NAME && snapshot->store->several
			    ? union_source_named(snapshot, key, &id, err)
			    : source_with_key(snapshot, kind, key, UINT32_MAX, &id, err);

	TRY(found);
	return found ? source_get(snapshot, id, out, err)
		     : error_set(err, ENOENT, "no source is named \"%.*s\"", FMT(key));
}

int source_named(const struct snapshot *snapshot, struct slice name, struct source *out,
		 struct error *err)
{
	return find(snapshot, BY_NAME, name, out, err);
}

int source_identified(const struct snapshot *snapshot, const char *identity, struct source *out,
		      struct error *err)
{
	return find(snapshot, BY_IDENTITY, slice_of(identity), out, err);
}

int source_tagged(const struct snapshot *snapshot, struct slice tag, struct source *out,
		  struct error *err)
{
	return find(snapshot, BY_TAG, tag, out, err);
}

void source_file_encode(struct buf *out, const struct source_file *file)
{
	const struct file_times *times = &file->times;

	put_text(out, slice_of(file->format));
	put_fixed(out, file->first_line_hash, 8);
	put_fixed(out, file->inode, 8);
	put_uint(out, file->version);
	put_uint(out, file->lines);
	put_uint(out, file->bytes);
	put_fixed(out, file->hash, 8);
	put_uint(out, file->tail_bytes);
	if (file->tail_bytes) {
		put_fixed(out, file->tail_hash, 8);
		put_uint(out, file->tail_line);
		put_uint(out, file->tail_number);
	}
	put_uint(out, file->may_repeat);
	put_uint(out, times->untimed << 1 | times->last_untimed);
	put_int(out, times->first);
	put_uint(out, (uint64_t)times->last - (uint64_t)times->first);
	put_uint(out, times->carry.seconds);
	put_uint(out, times->carry.nanos);
	put_uint(out, times->carry.host);
	put_int(out, times->carry.year);
	put_uint(out, times->carry.year_second);
}

int source_file_get(const struct snapshot *snapshot, const struct source *source, uint32_t index,
		    struct source_file *out, struct error *err)
{
	AUTO(record_release) struct record record = { 0 };
	struct file_times *times = &out->times;
	struct wire *in = &record.in;

	snapshot = source->home ? source->home : snapshot;
	TRY(record_get(snapshot, RECORD_FILES, source->files.at[index], &record, err));

	struct slice format = get_text(in);

	*out = (struct source_file){ get_fixed(in, 8), .tail_line = NO_LINE };
	snprintf(out->format, sizeof(out->format), "%.*s", FMT(format));
	out->inode = get_fixed(in, 8);
	out->version = get_uint(in);
	out->lines = get_uint(in);
	out->bytes = get_uint(in);
	out->hash = get_fixed(in, 8);
	out->tail_bytes = get_uint(in);
	if (out->tail_bytes) {
		out->tail_hash = get_fixed(in, 8);
		out->tail_line = get_uint(in);
		out->tail_number = get_uint(in);
	}
	out->may_repeat = get_uint(in);
	times->untimed = get_uint(in);
	times->last_untimed = times->untimed & 1;
	times->untimed >>= 1;
	times->first = get_int(in);
	times->last = (int64_t)((uint64_t)times->first + get_uint(in));
	times->carry.seconds = (uint32_t)get_uint(in);
	times->carry.nanos = (uint32_t)get_uint(in);
	times->carry.host = (uint32_t)get_uint(in);
	times->carry.year = (int32_t)get_int(in);
	times->carry.year_second = (uint32_t)get_uint(in);
	return record_check(snapshot, RECORD_FILES, &record, err);
}

uint32_t scan_line_numbered(const struct scan *scan, const struct extent *from, uint64_t number,
			    uint32_t otherwise)
{
	for (size_t i = (size_t)(from - scan->extents.at) + 1; i--;) {
		const struct extent *e = &scan->extents.at[i];

		if (e->source == from->source && e->number <= number)
			return number - e->number < e->count
				       ? e->start + (uint32_t)(number - e->number)
				       : otherwise;
	}
	return otherwise;
}

int source_extents(struct scan *scan, const struct source *source,
		   int (*visit)(struct scan *scan, const struct extent *extent, void *context,
				struct error *err),
		   void *context, struct error *err)
{
	const struct snapshot *snapshot = scan->snapshot;

	for (size_t i = snapshot_find(snapshot, source->first_line);
	     i < snapshot->segments.len && snapshot->segments.at[i]->id <= source->last_line; i++) {
		uint64_t first = snapshot->segments.at[i]->id;
		const struct extent *extent;

		scan_segment(scan, snapshot->segments.at[i]);
		TRY(scan_extent_of(scan, (uint32_t)(MAX(source->first_line, first) - first),
				   &extent, err));
		for (; extent <= vec_last(&scan->extents) &&
		       first + extent->start <= source->last_line;
		     extent++) {
			int result = extent->source == source->id
					     ? visit(scan, extent, context, err)
					     : 0;

			if (result)
				return result;
		}
	}
	return 0;
}

void source_add_as_word(struct buf *out, struct slice name)
{
	for (size_t i = 0; i < name.len; i++) {
		if (is_word(name.ptr[i]) || slice_has(S("./-+@:,"), name.ptr[i]))
			buf_addc(out, name.ptr[i]);
		else
			buf_printf(out, "%%%02X", (unsigned char)name.ptr[i]);
	}
}

#include "db/catalog/source.h"

#include "base/mtime_inputs.h"
#include "base/wire.h"
#include "db/catalog/union_sources.h"

struct db_key name_key(enum name_kind kind, struct slice text)
{
	return (struct db_key){ slice_hash(text, (uint64_t)kind * 2),
				slice_hash(text, (uint64_t)kind * 2 + 1) };
}

void source_release(struct source *source)
{
	free(source->name);
	free(source->identity);
	free(source->format);
	*source = (struct source){ 0 };
}

void source_put(struct changes *changes, const struct source *source)
{
	AUTO_BUF value = { 0 };

	put_text(&value, slice_of(source->name));
	put_text(&value, slice_of(source->identity));
	put_text(&value, slice_of(source->format));
	put_uint(&value, source->files);
	put_uint(&value, source->lines);
	put_uint(&value, source->live_lines);
	put_uint(&value, source->first_line);
	put_uint(&value, source->last_line);
	put_int(&value, source->batch_time);
	put_uint(&value, source->forgotten);
	changes_put(changes, SPACE_SOURCES, (struct db_key){ source->id }, buf_slice(&value));
}

void source_put_names(struct changes *changes, const struct source *source)
{
	AUTO_BUF id = { 0 };

	put_uint(&id, source->id);
	changes_put(changes, SPACE_NAMES, name_key(BY_NAME, slice_of(source->name)),
		    buf_slice(&id));
	changes_put(changes, SPACE_NAMES, name_key(BY_IDENTITY, slice_of(source->identity)),
		    buf_slice(&id));
}

void source_put_tag(struct changes *changes, uint32_t source, struct slice tag)
{
	AUTO_BUF id = { 0 };

	put_uint(&id, source);
	changes_put(changes, SPACE_NAMES, name_key(BY_TAG, tag), buf_slice(&id));
}

static int read_source(struct txn *txn, uint32_t id, struct source *out, struct error *err)
{
	struct wire in = { 0 };

	TRY(txn_get(txn, SPACE_SOURCES, (struct db_key){ id }, &in.in, err));
	source_release(out);
	out->id = id;
	out->name = slice_dup(get_text(&in));
	out->identity = slice_dup(get_text(&in));
	out->format = slice_dup(get_text(&in));
	out->files = (uint32_t)get_uint(&in);
	out->lines = get_uint(&in);
	out->live_lines = get_uint(&in);
	out->first_line = get_uint(&in);
	out->last_line = get_uint(&in);
	out->batch_time = get_int(&in);
	out->forgotten = get_uint(&in);
	mtime_note_batch(out->batch_time);
	return in.bad ? env_damaged(txn->env, "the list of sources", err) : 0;
}

int source_get(const struct snapshot *snapshot, uint32_t id, struct source *out, struct error *err)
{
	AUTO_TXN txn = { 0 };

	if (snapshot->store->several)
		return union_source_get(snapshot->store->several, id, out, err);
	TRY(txn_begin(snapshot_ledger(snapshot), &txn, err));
	return read_source(&txn, id, out, err);
}

int source_name(const struct snapshot *snapshot, uint32_t id, struct buf *out, struct error *err)
{
	AUTO_SOURCE source = { 0 };
	MTIME_IGNORE;

	TRY(source_get(snapshot, id, &source, err));
	buf_set(out, slice_of(source.name));
	return 0;
}

int no_such_source(struct slice name, struct error *err)
{
	return error_set(err, ENOENT, "no source is named \"%.*s\"", FMT(name));
}

static int find(const struct snapshot *snapshot, enum name_kind kind, struct slice text,
		struct source *out, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct wire in = { 0 };

	if (snapshot->store->several)
		return union_source_find(snapshot->store->several, kind, text, out, err);
	TRY(txn_begin(snapshot_ledger(snapshot), &txn, err));
	TRY(txn_get(&txn, SPACE_NAMES, name_key(kind, text), &in.in, err));

	uint64_t id = get_uint(&in);

	if (!in.bad && id < snapshot->source_count) {
		AUTO_SOURCE found = { 0 };

		TRY(read_source(&txn, (uint32_t)id, &found, err));
		if (!found.forgotten) {
			source_release(out);
			*out = found;
			found = (struct source){ 0 };
			return 0;
		}
	}
	return no_such_source(text, err);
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

void source_file_put(struct changes *changes, uint32_t source, uint32_t index,
		     const struct source_file *file)
{
	AUTO_BUF value = { 0 };

	put_fixed(&value, file->first_line_hash, 8);
	put_uint(&value, file->version);
	put_uint(&value, file->lines);
	put_uint(&value, file->bytes);
	put_fixed(&value, file->hash, 8);
	put_uint(&value, file->tail_bytes);
	put_uint(&value, file->tail_hash);
	put_uint(&value, file->tail_line);
	put_uint(&value, file->tail_number);
	put_uint(&value, file->times.untimed);
	put_uint(&value, file->times.last_untimed);
	put_int(&value, file->times.first);
	put_int(&value, file->times.last);
	put_uint(&value, file->times.carry.seconds);
	put_uint(&value, file->times.carry.nanos);
	put_uint(&value, file->times.carry.host);
	put_int(&value, file->times.carry.year);
	put_uint(&value, file->times.carry.year_second);
	put_uint(&value, file->options);
	changes_put(changes, SPACE_FILES, (struct db_key){ source, index }, buf_slice(&value));
}

int source_file_get(const struct snapshot *snapshot, uint32_t source, uint32_t index,
		    struct source_file *out, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct wire in = { 0 };

	if (snapshot->store->several) {
		const struct member *member = union_member_of(snapshot->store->several, source);

		snapshot = member->snapshot;
		source -= member->first_source;
	}
	TRY(txn_begin(snapshot_ledger(snapshot), &txn, err));
	TRY(txn_get(&txn, SPACE_FILES, (struct db_key){ source, index }, &in.in, err));
	out->first_line_hash = get_fixed(&in, 8);
	out->version = get_uint(&in);
	out->lines = get_uint(&in);
	out->bytes = get_uint(&in);
	out->hash = get_fixed(&in, 8);
	out->tail_bytes = get_uint(&in);
	out->tail_hash = get_uint(&in);
	out->tail_line = get_uint(&in);
	out->tail_number = get_uint(&in);
	out->times.untimed = get_uint(&in);
	out->times.last_untimed = get_uint(&in);
	out->times.first = get_int(&in);
	out->times.last = get_int(&in);
	out->times.carry.seconds = (uint32_t)get_uint(&in);
	out->times.carry.nanos = (uint32_t)get_uint(&in);
	out->times.carry.host = (uint32_t)get_uint(&in);
	out->times.carry.year = (int32_t)get_int(&in);
	out->times.carry.year_second = (uint32_t)get_uint(&in);
	out->options = get_uint(&in);
	return in.bad ? env_damaged(txn.env, "the list of files", err) : 0;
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
		scan_segment(scan, snapshot->segments.at[i]);
		TRY(scan_extents(scan, err));
		vec_each(extent, &scan->extents) {
			int result = extent->source == source->id
					     ? visit(scan, extent, context, err)
					     : 0;

			if (result)
				return result;
		}
	}
	return 0;
}

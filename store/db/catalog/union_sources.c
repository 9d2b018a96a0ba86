/* The sources of a union: each member's in turn, with the member's name where theirs is shared. */
#include "db/catalog/union_sources.h"
#include "base/sorter.h"
#include "formats/reader.h"

enum { INDEX_KEY_BYTES = 12 };

struct indexed_name {
	char key[INDEX_KEY_BYTES]; /* the start of its key in SPACE_NAMES */
	uint32_t source;           /* by the union's id */
};

static struct indexed_name index_entry(struct db_key key, uint32_t source)
{
	struct indexed_name entry = { .source = source };

	memcpy(entry.key, &key, INDEX_KEY_BYTES);
	return entry;
}

static int sort_names(const struct member *member, struct sorter *sorter, struct error *err)
{
	AUTO_TXN txn = { 0 };
	struct db_key key = { 0 };
	struct slice value;
	int found;

	TRY(txn_begin(snapshot_ledger(member->snapshot), &txn, err));
	while ((found = txn_seek(&txn, SPACE_NAMES, &key, &value, err)) > 0) {
		uint64_t id = get_uint(&(struct wire){ value });
		struct indexed_name entry = index_entry(key, member->first_source + (uint32_t)id);

		if (id < member->snapshot->source_count)
			TRY(sorter_add(
				sorter, (struct slice){ entry.key, INDEX_KEY_BYTES },
				(struct slice){ (const char *)&entry.source, sizeof(entry.source) },
				err));
		if (!++key.low && !++key.high)
			break;
	}
	return found;
}

int union_index_names(struct store_union *u, struct error *err)
{
	AUTO(sorter_free_p) struct sorter *sorter = sorter_new(SORTER_MEMORY);
	struct slice key;
	struct slice source;
	int found;

	vec_each(member, &u->members)
		TRY(sort_names(member, sorter, err));
	for (; (found = sorter_next(sorter, &key, &source, err)) > 0; u->name_count++) {
		buf_add(&u->tables.tail, key);
		buf_add(&u->tables.tail, source);
		TRY(spool_drain(&u->tables, err));
	}
	return found;
}

const struct member *union_member_of(const struct store_union *u, uint32_t source)
{
	const struct member *at = u->members.at;

	return at + partition_point(i, u->members.len, at[i].first_source <= source) - 1;
}

/* As its member has it. */
static int own_source(const struct store_union *u, uint32_t id, struct source *out,
		      struct error *err)
{
	const struct member *member = union_member_of(u, id);

	return source_get(member->snapshot, id - member->first_source, out, err);
}

/* 1 and the first source but `except` that its member knows by this text, or 0. */
static int find_holder(const struct store_union *u, enum name_kind kind, struct slice text,
		       uint32_t except, uint32_t *out, struct error *err)
{
	const struct indexed_name wanted = index_entry(name_key(kind, text), 0);
	AUTO_SOURCE source = { 0 };

	for (size_t at = partition_point(i, u->name_count,
					 memcmp(u->names[i].key, wanted.key, INDEX_KEY_BYTES) < 0);
	     at < u->name_count && !memcmp(u->names[at].key, wanted.key, INDEX_KEY_BYTES); at++) {
		*out = u->names[at].source;
		if (*out == except)
			continue;
		TRY(own_source(u, *out, &source, err));
		if (!source.forgotten)
			return 1;
	}
	return 0;
}

static int is_qualified(const struct store_union *u, uint32_t id, struct slice name,
			struct error *err);

/* 1 and the source that is shown under this name because its member's name comes first, or 0. */
static int find_qualified(const struct store_union *u, struct slice name, uint32_t *out,
			  struct error *err)
{
	if (!slice_has(name, '/'))
		return 0;
	vec_each(member, &u->members) {
		AUTO_SOURCE source = { 0 };
		struct slice rest = name;

		if (*member->name != *name.ptr || !slice_skip(&rest, slice_of(member->name)) ||
		    !slice_skip(&rest, S("/")))
			continue;

		int status = source_named(member->snapshot, rest, &source, err);

		if (status == -ENOENT)
			continue;
		TRY(status);
		*out = member->first_source + source.id;
		return is_qualified(u, *out, rest, err);
	}
	return 0;
}

/* 1 if another source has this one's name, or is shown under it. */
static int is_qualified(const struct store_union *u, uint32_t id, struct slice name,
			struct error *err)
{
	uint32_t other;
	int shared = find_holder(u, BY_NAME, name, id, &other, err);

	return shared ? shared : find_qualified(u, name, &other, err);
}

static void replace(char **text, char *with)
{
	free(*text);
	*text = with;
}

static int text_hash(const struct store_union *u, uint32_t id, uint64_t *out, struct error *err)
{
	const struct member *member = union_member_of(u, id);
	AUTO_SOURCE source = { 0 };
	struct source_file file = { 0 };

	TRY(own_source(u, id, &source, err));
	if (source.files)
		TRY(source_file_get(member->snapshot, source.id, source.files - 1, &file, err));
	*out = file.hash ^ (file.tail_bytes ? file.tail_hash * 31 : 0);
	return 0;
}

/*
 * The files of one directory make one manual or one run, whichever stores they are in. Two versions
 * of one file must not, so those are put in directories of their own. A manual's titles are read
 * with each part of its index, and so may well be in several stores unchanged.
 */
static int separate_identity(const struct store_union *u, struct source *source, struct error *err)
{
	uint32_t other;
	int shared =
		find_holder(u, BY_IDENTITY, slice_of(source->identity), source->id, &other, err);
	const struct reader *reader = shared > 0 ? reader_named(source->format) : NULL;

	if (reader && reader->kind == READS_MANUAL) {
		uint64_t hashes[2];

		TRY(text_hash(u, source->id, &hashes[0], err));
		TRY(text_hash(u, other, &hashes[1], err));
		shared = hashes[0] != hashes[1];
	}
	if (shared > 0)
		replace(&source->identity,
			xprintf(*source->identity == '/' ? "/%s%s" : "%s:%s",
				union_member_of(u, source->id)->name, source->identity));
	return MIN(shared, 0);
}

int union_source_get(const struct store_union *u, uint32_t id, struct source *out,
		     struct error *err)
{
	const struct member *member = union_member_of(u, id);

	TRY(own_source(u, id, out, err));
	out->id = id;
	out->first_line += member->first_line;
	out->last_line += member->first_line;
	if (out->forgotten)
		return 0;

	int shared = is_qualified(u, id, slice_of(out->name), err);

	TRY(shared);
	if (shared)
		replace(&out->name, xprintf("%s/%s", member->name, out->name));
	return separate_identity(u, out, err);
}

int union_source_find(const struct store_union *u, enum name_kind kind, struct slice text,
		      struct source *out, struct error *err)
{
	uint32_t id = 0;
	int found = kind == BY_NAME ? find_qualified(u, text, &id, err) : 0;

	if (found)
		return found < 0 ? found : union_source_get(u, id, out, err);
	found = find_holder(u, kind, text, UINT32_MAX, &id, err);
	if (found <= 0)
		return found ? found : no_such_source(text, err);

	int shared = kind == BY_NAME ? is_qualified(u, id, text, err) : 0;

	TRY(shared);
	if (shared)
		return error_set(
			err, ENOENT,
			"several stores have a source \"%.*s\", so it goes by names such as "
			"\"%s/%.*s\"",
			FMT(text), union_member_of(u, id)->name, FMT(text));
	return union_source_get(u, id, out, err);
}

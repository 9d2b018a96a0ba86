#include "db/catalog/union_sources.h"

const struct member *union_member_of(const struct store_union *u, uint32_t source)
{
	const struct member *at = u->members.at;

	return at + partition_point(i, u->members.len, at[i].first_source <= source) - 1;
}

/* As its member has it. */
static int own_source(const struct snapshot *all, uint32_t id, struct source *out,
		      struct error *err)
{
	const struct member *member = union_member_of(all->store->several, id);

	return source_get(member->snapshot, id - member->first_source, out, err);
}

static int is_qualified(const struct snapshot *all, uint32_t id, struct slice name,
			struct error *err);

/* 1 and the source that is shown under this name because its member's name comes first, or 0. */
static int find_qualified(const struct snapshot *all, struct slice name, uint32_t *out,
			  struct error *err)
{
	if (!slice_has(name, '/'))
		return 0;
	vec_each(member, &all->store->several->members) {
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
		return is_qualified(all, *out, rest, err);
	}
	return 0;
}

/* 1 if another source has this one's name, or is shown under it. */
static int is_qualified(const struct snapshot *all, uint32_t id, struct slice name,
			struct error *err)
{
	uint32_t other;
	int shared = source_with_key(all, BY_NAME, name, id, &other, err);

	return shared ? shared : find_qualified(all, name, &other, err);
}

static void replace(char **text, char *with)
{
	free(*text);
	*text = with;
}

static int text_hash(const struct snapshot *all, uint32_t id, uint64_t *out, struct error *err)
{
	const struct member *member = union_member_of(all->store->several, id);
	AUTO_SOURCE source = { 0 };
	struct source_file file = { 0 };

	TRY(own_source(all, id, &source, err));
	if (source.files.len)
		TRY(source_file_get(member->snapshot, &source, (uint32_t)source.files.len - 1,
				    &file, err));
	*out = file.hash ^ (file.tail_bytes ? file.tail_hash * 31 : 0);
	return 0;
}

/*
 * The files of one directory make one manual or one run, whichever stores they are in. Two versions
 * of one file must not, so those are put in directories of their own. A manual's titles are read
 * with each part of its index, and so may well be in several stores unchanged.
 */
static int separate_identity(const struct snapshot *all, struct source *source, struct error *err)
{
	uint32_t other;
	int shared = source_with_key(all, BY_IDENTITY, slice_of(source->identity), source->id,
				     &other, err);

	if (shared > 0 && source->is_manual) {
		uint64_t hashes[2];

		TRY(text_hash(all, source->id, &hashes[0], err));
		TRY(text_hash(all, other, &hashes[1], err));
		shared = hashes[0] != hashes[1];
	}
	if (shared > 0)
		replace(&source->identity,
			xprintf(*source->identity == '/' ? "/%s%s" : "%s:%s",
				union_member_of(all->store->several, source->id)->name,
				source->identity));
	return MIN(shared, 0);
}

int union_source_get(const struct snapshot *all, uint32_t id, struct source *out, struct error *err)
{
	const struct member *member = union_member_of(all->store->several, id);

	TRY(own_source(all, id, out, err));
	out->id = id;
	out->first_line += member->first_line;
	out->last_line += member->first_line;
	if (out->forgotten)
		return 0;

	int shared = is_qualified(all, id, slice_of(out->name), err);

	TRY(shared);
	if (shared)
		replace(&out->name, xprintf("%s/%s", member->name, out->name));
	return separate_identity(all, out, err);
}

int union_source_named(const struct snapshot *all, struct slice name, uint32_t *out,
		       struct error *err)
{
	int found = find_qualified(all, name, out, err);

	if (found)
		return found;
	found = source_with_key(all, BY_NAME, name, UINT32_MAX, out, err);

	int shared = found > 0 ? is_qualified(all, *out, name, err) : 0;

	if (shared > 0)
		return error_set(
			err, ENOENT,
			"several stores have a source \"%.*s\", so it goes by names such as "
			"\"%s/%.*s\"",
			FMT(name), union_member_of(all->store->several, *out)->name, FMT(name));
	return shared ? shared : found;
}

#include "db/catalog/union_sources.h"

const struct store_history *union_history_of(const struct store_union *u, uint32_t source)
{
	const struct store_history *at = u->histories.at;

	return at + partition_point(i, u->histories.len, at[i].members->first_source <= source) - 1;
}

/*
 * Adds a member's record of a source. Members come oldest first, and each record replaces the
 * earlier ones unless it is forgotten.
 */
static void join_part(struct source *joined, struct source *part, const struct member *member)
{
	struct source earlier = *joined;

	if (part->forgotten && joined->home)
		return;
	part->home = member->snapshot;
	part->first_line += member->first_line;
	part->last_line += member->first_line;
	if (earlier.live_lines) {
		part->first_line = earlier.first_line;
		part->last_line = part->live_lines ? part->last_line : earlier.last_line;
		part->live_lines += earlier.live_lines;
	}
	part->expired &= !earlier.home || earlier.forgotten || earlier.expired;
	part->batch_time = MAX(part->batch_time, earlier.batch_time);
	*joined = *part;
	*part = earlier;
}

int union_source_joined(const struct store_union *u, uint32_t id, struct source *out,
			struct error *err)
{
	const struct store_history *history = union_history_of(u, id);
	uint32_t own_id = id - history->members->first_source;
	AUTO_SOURCE part = { 0 };

	source_release(out);
	history_each(member, history) {
		if (own_id >= member->snapshot->source_count)
			continue;
		TRY(source_get(member->snapshot, own_id, &part, err));
		join_part(out, &part, member);
	}
	out->id = id;
	out->forgotten = !source_is_listed(out) || (u->is_source_hidden && u->is_source_hidden[id]);
	return 0;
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
		TRY(union_source_joined(all->store->several, *out, &source, err));
		if (!source.forgotten && source.home == member->snapshot)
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

/* Of the latest member that has the source. */
static const char *home_name(const struct snapshot *all, const struct source *source)
{
	const struct member *member = union_history_of(all->store->several, source->id)->members;

	while (member->snapshot != source->home)
		member++;
	return member->name;
}

/*
 * The files of one directory make one manual or one run, whichever stores they are in. Two versions
 * of one file must not, so those are put in directories of their own.
 */
static int separate_identity(const struct snapshot *all, struct source *source, struct error *err)
{
	uint32_t other;
	int shared = source_with_key(all, BY_IDENTITY, slice_of(source->identity), source->id,
				     &other, err);

	if (shared > 0)
		replace(&source->identity, xprintf(*source->identity == '/' ? "/%s%s" : "%s:%s",
						   home_name(all, source), source->identity));
	return MIN(shared, 0);
}

int union_source_get(const struct snapshot *all, uint32_t id, struct source *out, struct error *err)
{
	TRY(union_source_joined(all->store->several, id, out, err));
	if (out->forgotten)
		return 0;

	int shared = is_qualified(all, id, slice_of(out->name), err);

	TRY(shared);
	if (shared)
		replace(&out->name, xprintf("%s/%s", home_name(all, out), out->name));
	return separate_identity(all, out, err);
}

int union_source_named(const struct snapshot *all, struct slice name, uint32_t *out,
		       struct error *err)
{
	AUTO_SOURCE source = { 0 };
	int found = find_qualified(all, name, out, err);

	if (found)
		return found;
	found = source_with_key(all, BY_NAME, name, UINT32_MAX, out, err);

	int shared = found > 0 ? is_qualified(all, *out, name, err) : 0;

	if (shared <= 0)
		return shared ? shared : found;
	TRY(union_source_get(all, *out, &source, err));
	return error_set(
		err, ENOENT,
		"several stores have a source \"%.*s\", so it goes by names such as \"%s\"",
		FMT(name), source.name);
}

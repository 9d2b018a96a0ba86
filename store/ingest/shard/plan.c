#include "ingest/shard/plan.h"

#include <dirent.h>
#include <unistd.h>

#include "base/wire.h"
#include "ingest/decode/codec.h"
#include "ingest/walk/visit.h"

#define MAGIC S("tallyfs plan 1\n")
enum { CHECKSUM_BYTES = 8 };

void shard_plan_release(struct shard_plan *plan)
{
	free(plan->options);
	free(plan->zone);
	walk_release(&plan->walk);
	vec_release(&plan->marks);
	vec_each(parents, &plan->parents)
		buf_release(parents);
	vec_release(&plan->parents);
}

char *shard_plan_path(const struct shard_plan *plan, const struct listed_file *e)
{
	const struct listing *l = &plan->walk.listing;

	return xconcat(entry_origin(l, e)->shown, entry_path(l, e));
}

static int make_absolute(struct walk_root *origin, struct error *err)
{
	if (*origin->shown == '/')
		return 0;

	AUTO_FREE char *here = getcwd(NULL, 0);

	if (!here)
		return error_set(err, errno, "the working directory: %s", strerror(errno));

	AUTO_FREE char *shown = origin->shown;

	origin->shown = xprintf("%s/%s", here[1] ? here : "", shown);
	return 0;
}

static struct buf member_parents(struct archive_index *index)
{
	struct buf parents = { 0 };
	bool any = false;

	if (!index)
		return parents;
	vec_each(member, &archive_listing(index)->entries) {
		buf_addc(&parents, (char)member->parents);
		any |= member->parents > 0;
	}
	if (!any)
		parents.len = 0;
	return parents;
}

static struct file_mark mark_of(const struct shard_plan *plan, const struct listed_file *e,
				const struct listed_file *namer)
{
	const struct listing *l = &plan->walk.listing;
	AUTO_FREE char *name = entry_name(l, namer, entry_stem(l, namer));
	AUTO_FREE char *path = shard_plan_path(plan, e);
	uint64_t seed = slice_hash(buf_slice(&plan->parents.at[e->origin]), e->stem_len);
	struct stat st;

	return (struct file_mark){ slice_hash(slice_of(name), seed),
				   stat(path, &st) ? 0 : time_of_timespec(st.st_mtim) };
}

int shard_plan_complete(struct shard_plan *plan, struct error *err)
{
	const struct listing *l = &plan->walk.listing;
	const struct listed_file *namer = NULL;

	vec_each(origin, &l->origins) {
		TRY(make_absolute(origin, err));
		vec_push(&plan->parents, member_parents(origin->index));
	}
	for (size_t i = 0; i < l->entries.len; i++) {
		if (!namer || namer->source != l->entries.at[i].source)
			namer = &l->entries.at[find_namer(l, i)];
		vec_push(&plan->marks, mark_of(plan, &l->entries.at[i], namer));
	}
	return 0;
}

static void put_origin(struct buf *out, const struct shard_plan *plan, uint32_t number)
{
	const struct walk_root *origin = &plan->walk.listing.origins.at[number];

	put_text(out, slice_of(origin->shown));
	put_text(out, slice_of(origin->real));
	put_text(out, slice_of(origin->label));
	put_text(out, slice_of(origin->root));
	put_uint(out, origin->is_argument);
	put_text(out, buf_slice(&plan->parents.at[number]));
}

static void get_origin(struct wire *w, struct shard_plan *plan)
{
	struct walk_root origin = { 0 };
	struct buf parents = { 0 };

	origin.shown = slice_dup(get_text(w));
	origin.real = slice_dup(get_text(w));
	origin.label = slice_dup(get_text(w));
	origin.root = slice_dup(get_text(w));
	origin.is_argument = get_uint(w);
	buf_add(&parents, get_text(w));
	vec_push(&plan->walk.listing.origins, origin);
	vec_push(&plan->parents, parents);
}

static void put_entry(struct buf *out, const struct shard_plan *plan, size_t index)
{
	const struct listed_file *e = &plan->walk.listing.entries.at[index];
	const uint64_t numbers[] = { e->mtime_s, e->size, e->stem_len, e->position, e->source,
				     e->stamp,   e->age,  e->parents,  e->inode };

	put_text(out, slice_of(entry_path(&plan->walk.listing, e)));
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		put_uint(out, numbers[i]);
	put_uint(out, plan->marks.at[index].naming);
	put_int(out, plan->marks.at[index].mtime);
}

static void get_entry(struct wire *w, struct shard_plan *plan)
{
	struct listing *l = &plan->walk.listing;
	struct slice path = get_text(w);
	struct listed_file *e =
		listing_add(l, (uint32_t)l->origins.len - 1, path, (int64_t)get_uint(w));
	struct file_mark mark;

	e->size = get_uint(w);
	e->stem_len = (uint32_t)get_uint(w);
	e->position = (uint32_t)get_uint(w);
	e->source = (uint32_t)get_uint(w);
	e->stamp = (uint32_t)get_uint(w);
	e->age = (uint8_t)get_uint(w);
	e->parents = (uint8_t)get_uint(w);
	e->inode = (uint32_t)get_uint(w);
	mark.naming = get_uint(w);
	mark.mtime = get_int(w);
	vec_push(&plan->marks, mark);
}

void shard_plan_encode(struct buf *out, const struct shard_plan *plan, const uint32_t *shard_of,
		       uint32_t shard)
{
	const struct listing *l = &plan->walk.listing;
	size_t start = out->len;
	uint32_t origin = UINT32_MAX;

	buf_add(out, MAGIC);
	put_text(out, slice_of(plan->options));
	put_text(out, slice_of(plan->zone));
	put_text(out, slice_of(l->prefix ? l->prefix : ""));
	for (size_t i = 0; i < l->entries.len; i++) {
		if (shard_of[i] != shard)
			continue;
		put_uint(out, l->entries.at[i].origin != origin);
		if (l->entries.at[i].origin != origin)
			put_origin(out, plan, origin = l->entries.at[i].origin);
		put_entry(out, plan, i);
	}
	put_fixed(out, slice_hash(slice_from(buf_slice(out), start), 0), CHECKSUM_BYTES);
}

bool shard_plan_decode(struct slice bytes, struct shard_plan *out)
{
	struct wire whole = { bytes };
	struct wire w = { get_bytes(&whole, bytes.len - CHECKSUM_BYTES) };

	if (get_fixed(&whole, CHECKSUM_BYTES) != slice_hash(w.in, 0) || !slice_skip(&w.in, MAGIC))
		return false;
	out->options = slice_dup(get_text(&w));
	out->zone = slice_dup(get_text(&w));
	out->walk.listing.prefix = slice_dup(get_text(&w));
	while (w.in.len) {
		if (get_uint(&w) || !out->parents.len)
			get_origin(&w, out);
		get_entry(&w, out);
	}
	return !w.bad;
}

/*
 * Checks that this machine sees each source. One file is enough, as the others may have been
 * rotated since. The walk reports any that are missing.
 */
static int check_visible(const struct shard_plan *plan, struct error *err)
{
	const struct listing *l = &plan->walk.listing;
	bool seen = false;

	for (size_t i = 0; i < l->entries.len; i++) {
		const struct listed_file *e = &l->entries.at[i];
		AUTO_FREE char *path = shard_plan_path(plan, e);

		seen = seen || !access(path, F_OK);
		if (i + 1 < l->entries.len && e[1].source == e->source)
			continue;
		if (!seen)
			return error_set(err, errno, "%s: %s; every node must see the inputs", path,
					 strerror(errno));
		seen = false;
	}
	return 0;
}

/* Renaming and compressing keep a file's mtime. A plain one may also have been written to. */
static bool may_hold(const struct stat *st, const struct listed_file *e, struct slice path)
{
	return st->st_mtime <= e->mtime_s ||
	       ((uint32_t)st->st_ino == e->inode && (uint64_t)st->st_size >= e->size &&
		without_compression_suffix(path).len == path.len);
}

/* Whether a source's oldest file is still there, under any of the source's names. */
static bool has_survived(const struct listing *l, const struct listed_file *e, const char *path)
{
	struct slice stem = base_name(entry_stem(l, e));
	struct stat st;
	bool found = false;

	if (!stat(path, &st) && may_hold(&st, e, slice_of(path)))
		return true;

	AUTO_FREE char *parent = slice_dup(directory_part(slice_of(path)));
	DIR *directory = opendir(parent);

	for (const struct dirent *other; directory && !found && (other = readdir(directory));)
		found = may_be_rotation(slice_of(other->d_name), stem) &&
			!fstatat(dirfd(directory), other->d_name, &st, 0) &&
			may_hold(&st, e, slice_of(path));
	if (directory)
		closedir(directory);
	return found;
}

/* A task may wait for days. The walk follows rotations, but does not miss what they remove. */
static void report_expired(const struct shard_plan *plan, const struct input_visitor *visitor)
{
	const struct listing *l = &plan->walk.listing;

	vec_each(e, &l->entries) {
		if (e->age == AGE_CURRENT || (e > l->entries.at && e[-1].source == e->source))
			continue;

		AUTO_FREE char *path = shard_plan_path(plan, e);

		if (!has_survived(l, e, path))
			report_skipped(visitor, true,
				       "%s: removed or replaced since the shards were planned",
				       path);
	}
}

static int name_members(struct shard_plan *plan, const struct listed_file *e,
			const struct input_visitor *visitor, struct error *err)
{
	const struct buf *parents = &plan->parents.at[e->origin];
	struct walk_root *origin = entry_origin(&plan->walk.listing, e);
	AUTO_FREE char *path = shard_plan_path(plan, e);

	origin->index = walk_list_ahead(&plan->walk.listing, e, visitor);
	if (!origin->index || archive_listing(origin->index)->entries.len != parents->len)
		return error_set(err, ESTALE, "%s: changed since the shards were planned", path);
	for (size_t i = 0; i < parents->len; i++)
		archive_listing(origin->index)->entries.at[i].parents = (uint8_t)parents->at[i];
	return 0;
}

int shard_plan_prepare(struct shard_plan *plan, const struct input_visitor *visitor,
		       struct error *err)
{
	TRY(check_visible(plan, err));
	report_expired(plan, visitor);
	vec_each(e, &plan->walk.listing.entries)
		if (plan->parents.at[e->origin].len)
			TRY(name_members(plan, e, visitor, err));
	return 0;
}

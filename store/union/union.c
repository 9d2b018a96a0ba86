/* Opens the members and makes one snapshot of theirs. */
#include "union/union.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/temp.h"
#include "db/catalog/lookup.h"
#include "db/catalog/templates.h"
#include "db/disk/shard_id.h"
#include "db/disk/store_paths.h"
#include "db/segment/member_facts.h"
#include "union/join.h"

void hide_lines(struct hidden_lines *hidden, uint64_t first, uint64_t count, bool is_replaced)
{
	enum { MOST = 1 << 30 };

	for (uint64_t end = first + count; first < end; first += count) {
		struct dead_range *last = hidden->ranges.len ? vec_last(&hidden->ranges) : NULL;

		count = MIN(end - first, MOST);
		if (last && dead_end(last) == first && last->forgotten != is_replaced &&
		    last->count + count <= MOST)
			last->count += count;
		else
			vec_push(&hidden->ranges, (struct dead_range){ first, (uint32_t)count,
								       !is_replaced, HIDDEN_TIME });
	}
}

static void allow_many_files(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static int open_member(const struct store *all, struct member *member,
		       const struct member_path *path, struct error *err)
{
	const struct store_options member_options = { .map_step = 64 << 10, .member_of = all };

	TRY(store_open(path->path, &member_options, &member->store, err));
	TRY(path->listed ? shard_id_check(path->path, store_lineage(member->store), err) : 0);
	TRY(store_pin(member->store, err));
	TRY(store_snapshot(member->store, &member->snapshot, err));

	const struct env *env = member->snapshot->volume->env;

	return env_is_cut_short(env) ? env_damaged(env, "its end", err) : 0;
}

static int open_members(const struct store *all, struct member_paths *paths, struct error *err)
{
	struct store_union *u = all->several;

	allow_many_files();
	vec_each(path, &paths->list) {
		vec_push(&u->members, (struct member){ TAKE(path->name) });
		if (open_member(all, vec_last(&u->members), path, err) >= 0)
			continue;
		if (err->code == EMFILE)
			return error_set(err, EMFILE,
					 "%s: too many open files for %zu stores; raise ulimit -n",
					 path->path, paths->list.len);
		return member_failed(path, err);
	}
	return 0;
}

static void move_to_union(struct segment *segment, const struct member *member)
{
	segment->member = member;
	segment->id += member->first_line;
	member_shift_bounds(member, segment);
}

/* Nothing else reads the member's descriptors, so they are changed in place. It still holds them.
 */
static void take_segments(struct snapshot *all, const struct member *member)
{
	vec_each(segment, &member->snapshot->segments) {
		move_to_union((struct segment *)*segment, member);
		vec_push(&all->segments, *segment);
	}
	vec_release(&member->snapshot->segments);
	vec_each(group, &member->snapshot->groups) {
		move_to_union(&((struct segment_group *)*group)->all, member);
		vec_push(&all->groups, *group);
	}
	vec_release(&member->snapshot->groups);
}

static void add_dead(struct dead_lines *all, const struct member *member)
{
	const struct dead_lines *own = member->snapshot->dead;

	vec_each(range, &own->ranges) {
		vec_push(&all->ranges, *range);
		vec_last(&all->ranges)->first += member->first_line;
	}
	all->lines += own->lines;
	all->kills += own->kills;
}

/* A history's members share the ids of their sources, and the serials of their lines. */
static int place_history(struct snapshot *all, const struct store_history *history,
			 struct error *err)
{
	uint32_t first_source = all->source_count;

	history_each(member, history) {
		if (member->snapshot->source_count > INT32_MAX - first_source)
			return error_set(err, EOVERFLOW,
					 "%s: these stores have too many sources together",
					 store_path(member->store));
		member->first_source = first_source;
		member->serial_shift = slice_hash(slice_of(history_latest(history)->name), 0) / 2;
		all->source_count =
			MAX(all->source_count, first_source + member->snapshot->source_count);
	}
	return 0;
}

static void add_totals(struct snapshot *all, struct member *member)
{
	const struct snapshot *own = member->snapshot;

	member->first_line = all->lines;
	all->lines += own->lines;
	for (enum lookup_kind kind = 0; kind < LOOKUP_KINDS; kind++)
		all->keys[kind] += own->keys[kind];
	all->next_serial += own->next_serial;
	all->reread_time = MAX(all->reread_time, own->reread_time);
	all->created = MIN(all->created, own->created);
	all->latest_batch = MAX(all->latest_batch, own->latest_batch);
}

static int join_members(struct store_union *u, struct snapshot *all, struct error *err)
{
	struct hosts *hosts = hosts_new();
	struct dead_lines *dead = dead_new();

	all->hosts = hosts;
	all->dead = dead;
	all->lookups = lookups_new();
	all->volume = shared_hold(u->members.at->snapshot->volume);
	all->created = INT64_MAX;
	u->templates = templates_new();
	vec_each(history, &u->histories)
		TRY(place_history(all, history, err));
	if (u->histories.at->count > 1)
		TRY(history_add_templates(u->histories.at, &u->templates->texts, err));
	vec_each(member, &u->members) {
		add_totals(all, member);
		TRY(member_map_ids(member, &hosts->names, &u->templates->texts, &u->tables, err));
		take_segments(all, member);
		add_dead(dead, member);
		vec_each(removal, &snapshot_erased(member->snapshot)->list)
			vec_push(&u->erased.list, *removal);
		removals_tidy(&u->erased);
		u->disk_bytes += store_disk_bytes(member->store);
	}
	hosts_finish(hosts);
	all->host_count = intern_count(&hosts->names);
	all->template_count = intern_count(&u->templates->texts);
	return 0;
}

/* Gives the tables in one piece. */
static int map_tables(struct store_union *u, const char **out, struct error *err)
{
	*out = u->tables.tail.at;
	if (!u->tables.spilled)
		return 0;
	spool_park(&u->tables);

	void *at = u->tables.tail.len
			   ? MAP_FAILED
			   : mmap(NULL, u->tables.spilled, PROT_READ, MAP_SHARED, u->tables.fd, 0);

	if (at == MAP_FAILED && errno == ENOMEM)
		return error_set(err, ENOMEM,
				 "cannot map the tables that join the stores; raise ulimit -v");
	if (at == MAP_FAILED)
		return temp_failed(err);
	*out = u->mapping = at;
	return 0;
}

static void place_map(struct id_map *map, const char *tables)
{
	if (map->offset)
		map->to = (const void *)(tables + map->offset - 1);
}

static int finish_tables(struct store_union *u, struct error *err)
{
	const char *tables;

	TRY(map_tables(u, &tables, err));
	vec_each(member, &u->members) {
		place_map(&member->hosts, tables);
		place_map(&member->templates, tables);
	}
	return 0;
}

/* So that a store beside its own seal is searched once. */
static void set_hidden_segments_aside(struct store_union *u, struct snapshot *all)
{
	size_t kept = 0;

	vec_each(segment, &all->segments) {
		const struct dead_range *dead = snapshot_dead_at(all, (*segment)->id);

		if (dead && dead_is_hidden(dead) && !snapshot_live_lines(all, *segment))
			vec_push(&u->hidden_segments, *segment);
		else
			all->segments.at[kept++] = *segment;
	}
	all->segments.len = kept;
}

int store_open_all(const char *const *paths, size_t count, size_t cache, struct store **out,
		   struct error *err)
{
	const struct store_options options = { .cache = cache };

	if (!are_several_stores(paths, count))
		return store_open(*paths, &options, out, err);

	AUTO(member_paths_release) struct member_paths members = { 0 };
	AUTO(store_close_p) struct store *store = store_new(*paths, &options);
	struct store_union *u = store->several = NEW(struct store_union);

	TRY(member_paths_find(paths, count, &members, err));
	TRY(open_members(store, &members, err));
	TRY(group_members(u, err));
	store->zone = xstrdup(store_zone(u->members.at->store));
	store->newest = snapshot_new(store);
	TRY(join_members(u, store->newest, err));
	TRY(finish_tables(u, err));
	TRY(hide_same_files(u, store->newest, err));
	set_hidden_segments_aside(u, store->newest);
	*out = TAKE(store);
	return 0;
}

size_t store_member_count(const struct store *store)
{
	return store->several ? store->several->members.len : 0;
}

/* Opens the members and makes one snapshot of theirs. */
#include "db/union/union.h"

#include <sys/mman.h>
#include <sys/resource.h>

#include "base/temp.h"
#include "db/catalog/lookup.h"
#include "db/catalog/templates.h"
#include "db/disk/store_paths.h"
#include "db/segment/member_facts.h"

static void allow_many_files(void)
{
	struct rlimit files;

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

static int open_member(const struct store *all, struct member *member, const char *path,
		       struct error *err)
{
	const struct store_options member_options = { .map_step = 64 << 10, .member_of = all };

	TRY(store_open(path, &member_options, &member->store, err));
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
		if (open_member(all, vec_last(&u->members), path->path, err) >= 0)
			continue;
		if (err->code == EMFILE)
			return error_set(err, EMFILE,
					 "%s: too many open files for %zu stores; raise ulimit -n",
					 path->path, paths->list.len);
		return member_failed(path, err);
	}
	return 0;
}

/* Nothing else has the member's descriptors, so they are moved and not copied. */
static void take_segments(struct snapshot *all, const struct member *member)
{
	vec_each(held, &member->snapshot->segments) {
		struct segment *segment = (struct segment *)*held;

		segment->member = member;
		segment->id += member->first_line;
		member_shift_bounds(member, segment);
		vec_push(&all->segments, segment);
	}
	vec_release(&member->snapshot->segments);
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

static int add_totals(struct snapshot *all, struct member *member, struct error *err)
{
	const struct snapshot *own = member->snapshot;

	if (own->source_count > INT32_MAX - all->source_count)
		return error_set(err, EOVERFLOW, "%s: these stores have too many sources together",
				 store_path(member->store));
	member->first_line = all->lines;
	member->first_source = all->source_count;
	member->serial_shift = slice_hash(slice_of(member->name), 0);
	all->lines += own->lines;
	all->source_count += own->source_count;
	for (enum lookup_kind kind = 0; kind < LOOKUP_KINDS; kind++)
		all->keys[kind] += own->keys[kind];
	all->next_serial += own->next_serial;
	all->reread_time = MAX(all->reread_time, own->reread_time);
	all->created = MIN(all->created, own->created);
	all->latest_batch = MAX(all->latest_batch, own->latest_batch);
	return 0;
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
	vec_each(member, &u->members) {
		TRY(add_totals(all, member, err));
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
	TRY(union_refuse_copies(u, err));
	store->zone = xstrdup(store_zone(u->members.at->store));
	store->newest = snapshot_new(store);
	TRY(join_members(u, store->newest, err));
	TRY(finish_tables(u, err));
	*out = TAKE(store);
	return 0;
}

size_t store_member_count(const struct store *store)
{
	return store->several ? store->several->members.len : 0;
}

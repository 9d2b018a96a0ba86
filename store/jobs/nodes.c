#include "jobs/nodes.h"

#include "base/hostlist.h"
#include "db/snapshot/cached.h"

struct long_names {
	struct shared shared;
	struct interner shorts;
	VEC(uint32_t) last; /* for each short name, a host */
	uint32_t *previous; /* for each host, another with the same short name, or 0 */
};

size_t node_list_count(struct slice list)
{
	struct error ignored;
	size_t count;

	return list.len && hostlist_count(list, &count, &ignored) >= 0 ? count : 0;
}

struct slice node_short_name(struct slice name)
{
	struct slice rest = name;
	struct slice first;

	slice_cut(&rest, '.', &first);
	return first.len && !slice_to_u64(first, &(uint64_t){ 0 }) ? first : name;
}

static void long_names_free(void *object)
{
	struct long_names *names = object;

	intern_release(&names->shorts);
	vec_release(&names->last);
	free(names->previous);
	free(names);
}

struct long_names *long_names_of(const struct snapshot *snapshot)
{
	const struct interner *hosts = &snapshot->hosts->names;
	/* Hosts are only ever added. */
	AUTO_CACHED place =
		cached_at(snapshot->store, CACHED_LONG_NAMES, "%u", intern_count(hosts));
	struct long_names *names = cached_get(&place);

	if (names)
		return names;
	names = NEW(struct long_names);
	shared_init(&names->shared, long_names_free);
	if (slice_has(buf_slice(&hosts->text), '.'))
		names->previous = xcalloc(intern_count(hosts), sizeof(*names->previous));
	for (uint32_t host = 1; names->previous && host < intern_count(hosts); host++) {
		struct slice short_name = node_short_name(intern_text(hosts, host));

		if (short_name.len == intern_text(hosts, host).len)
			continue;

		uint32_t id = intern(&names->shorts, short_name);

		if (id == names->last.len)
			vec_push(&names->last, 0);
		names->previous[host] = names->last.at[id];
		names->last.at[id] = host;
	}
	cached_put(&place, names, names->previous ? 2 * hosts->text.len : 0);
	return names;
}

static uint32_t last_host(const struct long_names *names, struct slice name)
{
	uint32_t id = intern_find(&names->shorts, name);

	return id == INTERN_NONE ? 0 : names->last.at[id];
}

bool long_names_mark(const struct long_names *names, struct slice name, uint8_t *marks)
{
	uint32_t last = last_host(names, name);

	for (uint32_t host = last; host; host = names->previous[host])
		marks[host] = 1;
	return last;
}

struct node_lookup {
	const struct interner *hosts;
	const struct long_names *long_names;
	int (*visit)(uint32_t host, void *context, struct error *err);
	void *context;
};

static int visit_named(const struct node_lookup *l, struct slice name, struct error *err)
{
	uint32_t host = intern_find(l->hosts, name);

	return host == INTERN_NONE ? 0 : l->visit(host, l->context, err);
}

static int visit_node(struct slice name, void *context, struct error *err)
{
	const struct node_lookup *l = context;
	struct slice short_name = node_short_name(name);

	TRY(visit_named(l, name, err));
	if (short_name.len < name.len)
		return visit_named(l, short_name, err);
	for (uint32_t host = last_host(l->long_names, name); host;
	     host = l->long_names->previous[host])
		TRY(l->visit(host, l->context, err));
	return 0;
}

int nodes_each_host(const struct snapshot *snapshot, struct slice list,
		    int (*visit)(uint32_t host, void *context, struct error *err), void *context,
		    struct error *err)
{
	AUTO_DROP struct long_names *long_names = long_names_of(snapshot);
	struct node_lookup l = { &snapshot->hosts->names, long_names, visit, context };

	return node_list_count(list) ? hostlist_each(list, visit_node, &l, err) : 0;
}

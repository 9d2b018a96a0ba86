#include "jobs/nodes.h"

#include "base/hostlist.h"
#include "db/snapshot/cached.h"

struct host_aliases {
	struct shared shared;
	struct interner names;
	VEC(uint32_t) last; /* for each name, one of `hosts` */
	VEC(struct aliased_host {
		uint32_t id;
		uint32_t previous; /* another of `hosts` with the same name, or 0 */
	}) hosts;                  /* from 1 */
};

size_t node_list_count(struct slice list)
{
	struct error ignored;
	size_t count;

	return list.len && hostlist_count(list, &count, &ignored) >= 0 ? count : 0;
}

static void host_aliases_free(void *object)
{
	struct host_aliases *aliases = object;

	intern_release(&aliases->names);
	vec_release(&aliases->last);
	vec_release(&aliases->hosts);
	free(aliases);
}

struct aliasing {
	struct host_aliases *aliases;
	uint32_t host;
};

static void add_alias(const struct aliasing *a, struct slice name)
{
	struct host_aliases *aliases = a->aliases;
	uint32_t id = intern(&aliases->names, name);

	if (id == aliases->last.len)
		vec_push(&aliases->last, 0);
	vec_push(&aliases->hosts, (struct aliased_host){ a->host, aliases->last.at[id] });
	aliases->last.at[id] = (uint32_t)aliases->hosts.len - 1;
}

static void add_short_name(const struct aliasing *a, struct slice name)
{
	if (host_short_name(name).len < name.len)
		add_alias(a, host_short_name(name));
}

static int add_member(struct slice name, void *context, UNUSED struct error *err)
{
	add_alias(context, name);
	add_short_name(context, name);
	return 0;
}

struct host_aliases *host_aliases_of(const struct snapshot *snapshot)
{
	const struct interner *hosts = &snapshot->hosts->names;
	struct slice all = buf_slice(&hosts->text);
	/* Hosts are only ever added. */
	AUTO_CACHED place =
		cached_at(snapshot->store, CACHED_HOST_ALIASES, "%u", intern_count(hosts));
	struct aliasing a = { cached_get(&place) };
	struct error ignored;

	if (a.aliases)
		return a.aliases;
	a.aliases = NEW(struct host_aliases);
	shared_init(&a.aliases->shared, host_aliases_free);
	vec_push(&a.aliases->hosts, (struct aliased_host){ 0 });

	bool has_any = slice_has(all, '.') || slice_has(all, '[') || slice_has(all, ',');

	for (a.host = 1; has_any && a.host < intern_count(hosts); a.host++) {
		struct slice name = intern_text(hosts, a.host);

		if (!host_is_list(name) || hostlist_each(name, add_member, &a, &ignored) < 0)
			add_short_name(&a, name);
	}
	cached_put(&place, a.aliases,
		   2 * a.aliases->names.text.len +
			   a.aliases->hosts.cap * sizeof(struct aliased_host));
	return a.aliases;
}

/* NULL if the name is no alias. */
static const struct aliased_host *last_host(const struct host_aliases *aliases, struct slice name)
{
	uint32_t id = intern_find(&aliases->names, name);

	return id == INTERN_NONE ? NULL : &aliases->hosts.at[aliases->last.at[id]];
}

static const struct aliased_host *host_before(const struct host_aliases *aliases,
					      const struct aliased_host *host)
{
	return host->previous ? &aliases->hosts.at[host->previous] : NULL;
}

bool host_aliases_mark(const struct host_aliases *aliases, struct slice name, uint8_t *marks)
{
	const struct aliased_host *last = last_host(aliases, name);

	for (const struct aliased_host *host = last; host; host = host_before(aliases, host))
		marks[host->id] = 1;
	return last;
}

struct node_lookup {
	const struct interner *hosts;
	const struct host_aliases *aliases;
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
	struct slice short_name = host_short_name(name);

	TRY(visit_named(l, name, err));
	if (short_name.len < name.len)
		TRY(visit_named(l, short_name, err));
	for (const struct aliased_host *host = last_host(l->aliases, name); host;
	     host = host_before(l->aliases, host))
		TRY(l->visit(host->id, l->context, err));
	return 0;
}

int aliases_each_host(const struct snapshot *snapshot, const struct host_aliases *aliases,
		      struct slice list,
		      int (*visit)(uint32_t host, void *context, struct error *err), void *context,
		      struct error *err)
{
	struct node_lookup l = { &snapshot->hosts->names, aliases, visit, context };

	return node_list_count(list) ? hostlist_each(list, visit_node, &l, err) : 0;
}

int nodes_each_host(const struct snapshot *snapshot, struct slice list,
		    int (*visit)(uint32_t host, void *context, struct error *err), void *context,
		    struct error *err)
{
	AUTO_DROP struct host_aliases *aliases = host_aliases_of(snapshot);

	return aliases_each_host(snapshot, aliases, list, visit, context, err);
}

/* Makes the hosts and templates that have the same text in several members one. */
#include "db/catalog/name_list.h"
#include "db/union/union.h"

struct mapping {
	struct interner *all;
	uint32_t base; /* the id of the first name in `all` */
	VEC(uint32_t) to;
};

static void map_names(struct mapping *m, struct slice names)
{
	while (names.len) {
		vec_reserve(&m->to, INTERN_AT_ONCE);
		for (size_t n = intern_lines(m->all, &names, m->to.at + m->to.len); n; n--)
			m->to.at[m->to.len++] += m->base;
	}
}

static int read_names(struct mapping *m, struct env *env, enum space space, uint32_t count,
		      struct error *err)
{
	AUTO_TXN txn = { 0 };
	AUTO_BUF names = { 0 };

	TRY(txn_begin(env, &txn, err));
	for (vec_push(&m->to, 0); m->to.len < count; map_names(m, buf_slice(&names)))
		TRY(name_list_get(&txn, space, m->to.len - m->base, &names, err));
	return 0;
}

static void mapping_release(struct mapping *m)
{
	vec_release(&m->to);
}

static int make_map(struct id_map *map, struct env *env, enum space space, struct interner *all,
		    struct spool *tables, struct error *err)
{
	AUTO(mapping_release) struct mapping m = { all, space == SPACE_TEMPLATES };
	uint32_t same = 0;

	TRY(read_names(&m, env, space, map->count, err));
	while (same < map->count && m.to.at[same] == same)
		same++;
	if (same == map->count)
		return 0;
	map->offset = spool_size(tables) + 1;
	buf_add(&tables->tail,
		(struct slice){ (const char *)m.to.at, map->count * sizeof(*m.to.at) });
	return spool_drain(tables, err);
}

int member_map_ids(struct member *member, struct interner *hosts, struct interner *templates,
		   struct spool *tables, struct error *err)
{
	struct env *env = member->snapshot->volume->env;

	member->hosts.count = member->snapshot->host_count;
	member->templates.count = member->snapshot->template_count + 1;
	TRY(make_map(&member->hosts, env, SPACE_HOSTS, hosts, tables, err));
	return make_map(&member->templates, env, SPACE_TEMPLATES, templates, tables, err);
}

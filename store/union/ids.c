/* Makes the hosts and templates that have the same text in several members one. */
#include "base/arena.h"
#include "db/catalog/name_list.h"
#include "union/join.h"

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

/* A compaction leaves a NUL and the id in place of a template that has no line. */
static bool is_blank(struct slice text)
{
	return !text.len || !*text.ptr;
}

/* So they have the ids that they would have in a store that had kept all its lines. */
int history_add_templates(const struct store_history *history, struct interner *templates,
			  struct error *err)
{
	AUTO(arena_release) struct arena arena = { 0 };
	AUTO_FREE VEC(struct slice) texts = { 0 };

	history_each(member, history) {
		AUTO_TXN txn = { 0 };
		AUTO_BUF names = { 0 };

		TRY(txn_begin(member->snapshot->volume->env, &txn, err));
		for (size_t id = 0; id < member->snapshot->template_count;) {
			TRY(name_list_get(&txn, SPACE_TEMPLATES, id, &names, err));
			for (struct slice rest = buf_slice(&names), text;
			     rest.len && slice_next(&rest, '\n', &text); id++) {
				if (id == texts.len)
					vec_push(&texts, arena_copy(&arena, text));
				else if (is_blank(texts.at[id]) && !is_blank(text))
					texts.at[id] = arena_copy(&arena, text);
			}
		}
	}
	vec_each(text, &texts)
		intern(templates, *text);
	return 0;
}

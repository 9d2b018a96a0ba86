#include "query/query.h"

static void query_free(void *object)
{
	struct query *query = object;

	if (query->type->release)
		query->type->release(query);
	buf_release(&query->text);
	free(query);
}

void *query_new(const struct query_type *type, enum query_cost cost, size_t size)
{
	struct query *query = xcalloc(1, size);

	shared_init(&query->shared, query_free);
	query->type = type;
	query->cost = cost;
	return query;
}

void *query_new_text(const struct query_type *type, enum query_cost cost, size_t size,
		     struct slice text)
{
	struct query *query = query_new(type, cost, size);

	buf_add(&query->text, text);
	return query;
}

void query_keep_segments(const struct query *query, const struct snapshot *snapshot,
			 struct segment_set *set)
{
	if (query && query->type->keep_segments && snapshot->groups.len)
		query->type->keep_segments(query, snapshot, set);
}

void search_release(struct search *search)
{
	if (search->state)
		search->query->type->stop(TAKE(search->state));
}

static int search_start(struct search *search, const struct snapshot *snapshot, struct error *err)
{
	if (!search->started && search->query->type->start)
		TRY(search->query->type->start(search->query, snapshot, &search->state, err));
	search->started = true;
	return 0;
}

int search_keep(struct search *search, struct scan *scan, struct lineset *set, struct error *err)
{
	if (!search->query)
		return 1;
	TRY(search_start(search, scan->snapshot, err));
	return search->query->type->keep(search->query, search->state, scan, set, err);
}

/* AND, OR and NOT. */
struct query_group {
	struct query query;
	VEC(const struct query *) parts; /* cheapest first */
};

struct group_state {
	VEC(struct search) parts;
	struct lineset rest, trial;
};

/* Moves a part behind the others that have an index, if it turns out to need columns. */
static int reconsider(struct group_state *s, size_t at, const struct snapshot *snapshot,
		      struct error *err)
{
	struct search *parts = s->parts.at;
	const struct query *query = parts[at].query;

	if (query->cost != COST_INDEX || !query->type->reads_columns)
		return 0;
	TRY(search_start(&parts[at], snapshot, err));

	struct search part = parts[at];

	if (!query->type->reads_columns(part.state))
		return 0;
	for (; at + 1 < s->parts.len && parts[at + 1].query->cost == COST_INDEX; at++)
		parts[at] = parts[at + 1];
	parts[at] = part;
	return 0;
}

static int group_start(const struct query *query, const struct snapshot *snapshot, void **state,
		       struct error *err)
{
	struct group_state *s = xmalloc(sizeof(*s));

	memset(&s->parts, 0, sizeof(s->parts));
	vec_each(part, &((const struct query_group *)query)->parts)
		vec_push(&s->parts, (struct search){ *part });
	*state = s;
	for (size_t at = s->parts.len; at--;)
		TRY(reconsider(s, at, snapshot, err));
	return 0;
}

static void group_stop(void *state)
{
	struct group_state *s = state;

	vec_each(part, &s->parts)
		search_release(part);
	vec_release(&s->parts);
	free(s);
}

static void group_release(struct query *query)
{
	struct query_group *group = (struct query_group *)query;

	vec_each(part, &group->parts)
		shared_drop(*part);
	vec_release(&group->parts);
}

/* Asks the parts that have an index, from this one on. */
static int narrow_by_indexes(struct group_state *s, size_t at, struct scan *scan,
			     struct lineset *set, struct error *err)
{
	uint64_t pages = lineset_pages(set);

	for (; pages && at < s->parts.len && s->parts.at[at].query->cost == COST_INDEX; at++) {
		struct search *part = &s->parts.at[at];

		if (!part->query->type->keep_pages)
			continue;
		TRY(search_start(part, scan->snapshot, err));
		TRY(part->query->type->keep_pages(part->query, part->state, scan, &pages, err));
	}
	if (pages)
		lineset_keep_pages(set, pages);
	return pages != 0;
}

static int and_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		    struct lineset *set, struct error *err)
{
	struct group_state *s = state;
	size_t at = 0;
	int any = 1;

	for (; any > 0 && at < s->parts.len && s->parts.at[at].query->cost < COST_INDEX; at++)
		any = search_keep(&s->parts.at[at], scan, set, err);
	if (any > 0)
		any = narrow_by_indexes(s, at, scan, set, err);
	for (; any > 0 && at < s->parts.len; at++)
		any = search_keep(&s->parts.at[at], scan, set, err);
	return any;
}

/* Keeps the lines that no part matches. */
static int not_keep(UNUSED const struct query *query, void *state, struct scan *scan,
		    struct lineset *set, struct error *err)
{
	struct group_state *s = state;

	vec_each(part, &s->parts) {
		lineset_copy(&s->trial, set);

		int any = search_keep(part, scan, &s->trial, err);

		TRY(any);
		if (any && !lineset_remove_all(set, &s->trial))
			return 0;
	}
	return 1;
}

static int or_keep(const struct query *query, void *state, struct scan *scan, struct lineset *set,
		   struct error *err)
{
	struct group_state *s = state;

	lineset_copy(&s->rest, set);

	int unmatched = not_keep(query, state, scan, &s->rest, err);

	TRY(unmatched);
	return !unmatched || lineset_remove_all(set, &s->rest);
}

static void and_keep_segments(const struct query *query, const struct snapshot *snapshot,
			      struct segment_set *set)
{
	vec_each(part, &((const struct query_group *)query)->parts)
		query_keep_segments(*part, snapshot, set);
}

static void or_keep_segments(const struct query *query, const struct snapshot *snapshot,
			     struct segment_set *set)
{
	AUTO_FREE struct segment_set before = *set;

	*set = segment_set_from(snapshot, before.count);
	vec_each(part, &((const struct query_group *)query)->parts) {
		AUTO_FREE struct segment_set kept = segment_set_copy(&before);

		query_keep_segments(*part, snapshot, &kept);
		segment_set_add_all(set, &kept);
	}
}

static const struct query_type and_type = { group_start, group_stop, and_keep, group_release,
					    .keep_segments = and_keep_segments };
static const struct query_type or_type = { group_start, group_stop, or_keep, group_release,
					   .keep_segments = or_keep_segments };
static const struct query_type not_type = { group_start, group_stop, not_keep, group_release };

static void insert_part(struct query_group *group, const struct query *part)
{
	size_t at = group->parts.len;

	vec_push(&group->parts, NULL);
	for (; at && group->parts.at[at - 1]->cost > part->cost; at--)
		group->parts.at[at] = group->parts.at[at - 1];
	group->parts.at[at] = shared_hold(part);
	group->query.cost = MAX(group->query.cost, part->cost);
	group->query.unsettled |= part->unsettled;
	group->query.is_derived |= part->is_derived;
}

/* Flattens groups of the same kind, so that the planner orders all their parts together. */
static void absorb(struct query_group *group, struct query *query)
{
	if (query->type == group->query.type && query->type != &not_type) {
		vec_each(part, &((struct query_group *)query)->parts)
			insert_part(group, *part);
	} else {
		insert_part(group, query);
	}
	shared_drop(query);
}

static struct query *combine(const struct query_type *type, struct query *a, struct query *b)
{
	struct query_group *group = query_new(type, COST_EXTENTS, sizeof(*group));

	absorb(group, a);
	if (b)
		absorb(group, b);
	return &group->query;
}

struct query *query_and(struct query *a, struct query *b)
{
	return a && b ? combine(&and_type, a, b) : a ? a : b;
}

struct query *query_or(struct query *a, struct query *b)
{
	return combine(&or_type, a, b);
}

struct query *query_not(struct query *query)
{
	return combine(&not_type, query, NULL);
}

#include "jobs/why/array_node.h"

#include <inttypes.h>

#include "db/snapshot/cached.h"
#include "facts/facts.h"
#include "jobs/group.h"
#include "jobs/owner.h"

/* Twice what Slurm allows by default. A store that follows its logs pays again for each batch. */
enum { MOST_TASKS = 2000 };

static void array_node_free(void *object)
{
	struct array_node *found = object;

	shared_drop(found->array);
	buf_release(&found->name);
	free(found);
}

/* 1 if more tasks than that have the number. It builds none of them. */
static int has_too_many(const struct snapshot *snapshot, const struct job *task, struct error *err)
{
	struct slice number = slice_head(job_key_slice(&task->key), JOB_NUMBER_BYTES);
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_JOB, number, number);
	AUTO_BUF last = { 0 };
	size_t tasks = 0;
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		if (fact.key.len != JOB_KEY_BYTES || slice_eq(fact.key, buf_slice(&last)))
			continue;
		buf_set(&last, fact.key);
		if (job_key_id(fact.key).kind == PART_TASK && ++tasks > MOST_TASKS)
			break;
	}
	return found;
}

static int find_reader(const struct snapshot *snapshot, struct array_node *found, struct error *err)
{
	enum owner_reach reach = REACH_RECORD;

	TRY(job_owner(snapshot, found->array, &found->owner, err));
	if (found->owner != NO_OWNER)
		TRY(job_reach(snapshot, found->array, found->owner, &reach, err));
	if (reach < REACH_LINES)
		found->owner = NO_OWNER;
	return 0;
}

static int survey(const struct snapshot *snapshot, const struct job *task, struct array_node *found,
		  struct error *err)
{
	AUTO_FREE char *name = xprintf("%" PRIu64, task->id.number);
	AUTO(task_causes_release) struct task_causes all = { 0 };
	AUTO_DROP struct job *array = NULL;
	int is_too_large = has_too_many(snapshot, task, err);

	TRY(is_too_large);
	found->is_too_large = is_too_large;
	if (is_too_large)
		return 0;

	int status = job_find(snapshot, slice_of(name), &array, err);

	if (status < 0 || !array->group)
		return status == -ENOENT ? 0 : status;
	TRY(task_causes_find(snapshot, array, &all, err));
	if (!task_causes_share_node(&all, &found->node))
		return 0;
	buf_set(&found->name, found->node.name);
	found->node.name = buf_slice(&found->name);
	found->array = TAKE(array);
	return store_is_shared(snapshot->store) ? find_reader(snapshot, found, err) : 0;
}

static int survey_once(const struct snapshot *snapshot, const struct job *task,
		       struct array_node **out, struct error *err)
{
	AUTO_FREE char *name = xprintf("%" PRIu64 " %" PRId64, task->id.number,
				       store_is_shared(snapshot->store) ? accounts_epoch() : 0);
	AUTO_CACHED place = cached_in(snapshot, CACHED_ARRAY_NODE, name);
	AUTO_DROP struct array_node *found = cached_get(&place);

	if (!found) {
		found = NEW(struct array_node);
		shared_init(&found->shared, array_node_free);
		TRY(survey(snapshot, task, found, err));
		cached_put(&place, found,
			   sizeof(*found) + (found->array ? job_cost(found->array) : 0));
	}
	*out = TAKE(found);
	return 0;
}

int array_node_find(const struct snapshot *snapshot, const struct job *task, struct slice node,
		    struct array_node **out, struct error *err)
{
	AUTO_DROP struct array_node *found = NULL;
	uint32_t owner;

	*out = NULL;
	TRY(survey_once(snapshot, task, &found, err));
	if (!found->is_too_large &&
	    !(found->array && job_has_part(found->array, task) && slice_eq(found->node.name, node)))
		return 0;
	if (found->array && store_is_shared(snapshot->store)) {
		TRY(job_owner(snapshot, task, &owner, err));
		if (owner == NO_OWNER || owner != found->owner)
			return 0;
	}
	*out = TAKE(found);
	return 0;
}

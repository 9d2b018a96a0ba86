#include "jobs/why/task_causes.h"

#include "jobs/group.h"
#include "jobs/load.h"

struct task_walk {
	const struct job_group *group;
	struct cause_finder finder;
	struct task_causes *all;
};

static void task_walk_release(struct task_walk *walk)
{
	cause_finder_release(&walk->finder);
}

void task_causes_release(struct task_causes *all)
{
	for (size_t i = 0; i < CAUSE_COUNT; i++)
		shared_drop(all->groups[i].first);
	shared_drop(all->first_requeued);
	intern_release(&all->nodes);
	vec_release(&all->tallies);
}

static void tally_node(struct task_causes *all, struct slice node, bool has_failed)
{
	uint32_t id = intern(&all->nodes, node);

	if (id == all->tallies.len)
		vec_push(&all->tallies, (struct node_tally){ 0 });
	all->tallies.at[id].tasks++;
	all->tallies.at[id].failed += has_failed;
}

struct slice task_node(const struct job *task, struct job_cause found)
{
	/* A person or the scheduler took it away. */
	if (found.cause >= CAUSE_CANCELLED && found.cause <= CAUSE_REJECTED)
		return S("");
	return found.host.len ? found.host : task->facts.texts[JOB_NODES];
}

static int count_part(const struct job *part, void *context, struct error *err)
{
	struct task_walk *walk = context;
	struct task_causes *all = walk->all;
	struct job_cause found;

	if ((walk->group->has_alias && part->id.kind == PART_NONE) || job_is_parent(part))
		return 0;
	if (part->attempts.len > 1 && !all->requeued++)
		all->first_requeued = shared_hold(part);
	if (!state_is_finished(part->facts.state))
		return 0;
	TRY(job_cause(&walk->finder, part, &found, err));

	struct slice node = task_node(part, found);
	struct cause_group *group = &all->groups[found.cause];

	if (node.len)
		tally_node(all, node, found.cause != CAUSE_NONE);
	if (found.cause == CAUSE_NONE)
		return 0;
	if (!group->count) {
		*group = (struct cause_group){ found.cause, .first = shared_hold(part) };
		all->causes++;
	}
	group->count += part->id.kind == PART_RANGE ? MAX(range_task_count(part->id.range), 1) : 1;
	return 0;
}

static int largest_first(const void *left, const void *right)
{
	const struct cause_group *a = left;
	const struct cause_group *b = right;

	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a->cause, b->cause);
}

int task_causes_find(const struct snapshot *snapshot, const struct job *whole,
		     struct task_causes *out, struct error *err)
{
	AUTO(task_walk_release) struct task_walk walk = { whole->group, { snapshot }, out };

	TRY(job_each_part(snapshot, whole, count_part, &walk, err));
	qsort(out->groups, CAUSE_COUNT, sizeof(*out->groups), largest_first);
	return 0;
}

bool task_causes_share_node(const struct task_causes *all, struct shared_node *out)
{
	*out = (struct shared_node){ 0 };
	vec_each(tally, &all->tallies) {
		out->tasks_elsewhere += tally->tasks;
		out->failed_elsewhere += tally->failed;
		if (tally->failed <= out->failed)
			continue;
		out->name = intern_text(&all->nodes, (uint32_t)(tally - all->tallies.at));
		out->tasks = tally->tasks;
		out->failed = tally->failed;
	}
	out->tasks_elsewhere -= out->tasks;
	out->failed_elsewhere -= out->failed;
	/* It had two thirds of the failures, and tasks failed there over three times as often. */
	return out->failed >= 2 && out->failed >= 2 * out->failed_elsewhere &&
	       out->failed * out->tasks_elsewhere > 3 * out->failed_elsewhere * out->tasks;
}

/* Finds faults from and about a job's nodes: by token, time and host, and only then by text. */
#include "base/cancel.h"
#include "base/hostlist.h"
#include "jobs/nodes.h"
#include "jobs/owner.h"
#include "jobs/why/evidence.h"
#include "jobs/why/job_line_set.h"
#include "jobs/why/sightings.h"
#include "query/time_query.h"

enum {
	NODE_LINES = 200,
	CONTROLLER_LINES = 2000,
};

struct clue_candidate {
	int64_t time;
	uint64_t line;
};

struct hunt {
	struct evidence *evidence;
	const struct job *job;
	const struct job_facts *attempt;
	struct job_gate gate;
	struct interval window;
	uint8_t *hosts;        /* a mark for each of its nodes; or NULL for any host */
	struct interner nodes; /* filled when first needed */
	VEC(struct clue_candidate) found;
	struct clues clues;
};

static void hunt_release(struct hunt *h)
{
	free(h->hosts);
	job_gate_release(&h->gate);
	intern_release(&h->nodes);
	vec_release(&h->found);
	vec_release(&h->clues);
}

static int latest_first(const void *left, const void *right)
{
	const struct clue_candidate *a = left;
	const struct clue_candidate *b = right;

	return a->time != b->time ? COMPARE(b->time, a->time) : COMPARE(b->line, a->line);
}

static int by_line(const void *a, const void *b)
{
	return COMPARE(((const struct clue_candidate *)a)->line,
		       ((const struct clue_candidate *)b)->line);
}

static void consider(struct hunt *h, const struct segment *segment,
		     const struct fault_sightings *sightings)
{
	const struct fault_sighting *at = sightings->list.at;

	for (size_t i = partition_point(j, sightings->list.len, at[j].time < h->window.first);
	     i < sightings->list.len && at[i].time <= h->window.last; i++)
		if ((!h->hosts || h->hosts[at[i].host]) &&
		    !snapshot_is_dead(h->evidence->scan.snapshot, segment->id, at[i].line))
			vec_push(&h->found,
				 (struct clue_candidate){ at[i].time, segment->id + at[i].line });
}

/* Finds the latest `most` lines that may be what is sought. */
static int find_latest(struct hunt *h, int sought, size_t most, struct error *err)
{
	struct scan *scan = &h->evidence->scan;

	h->found.len = 0;
	vec_each(segment, &scan->snapshot->segments) {
		AUTO_DROP struct fault_sightings *sightings = NULL;

		if ((*segment)->max_time < h->window.first || (*segment)->min_time > h->window.last)
			continue;
		TRY(cancel_check(err));
		TRY(fault_sightings_in(scan, *segment, sought, &sightings, err));
		consider(h, *segment, sightings);
		vec_sort(&h->found, latest_first);
		h->found.len = MIN(h->found.len, most);
	}
	return 0;
}

/*
 * 1 if the job's owner may read the clue, which was the last to be read, and it is no scheduler's
 * line in a user's file.
 */
static int may_use(struct hunt *h, const struct clue *clue, struct error *err)
{
	struct scan *scan = &h->evidence->scan;
	struct author author;

	if (clue->origin == FROM_CONTROLLER && job_is_known_to_site(h->job)) {
		TRY(author_of(&h->gate.authors, clue->line, &author, err));
		if (!author.is_site)
			return 0;
	}
	if (!store_is_shared(scan->snapshot->store))
		return 1;

	int admitted = job_gate_admits(&h->gate, clue->line, err);

	if (admitted <= 0)
		return admitted;
	return node_fault_is_reported(scan, (uint32_t)(clue->line - scan->segment->id),
				      buf_slice(&h->evidence->line), err);
}

static int read_found(struct hunt *h, enum line_author origin, struct error *err)
{
	vec_sort(&h->found, by_line);
	vec_each(candidate, &h->found) {
		struct clue *clue;

		TRY(evidence_read(h->evidence, candidate->line, origin, &clue, err));

		int usable = clue->pattern ? may_use(h, clue, err) : 0;

		TRY(usable);
		if (usable)
			vec_push(&h->clues, clue);
	}
	return 0;
}

static int want_host(uint32_t host, void *context, UNUSED struct error *err)
{
	((struct hunt *)context)->hosts[host] = 1;
	return 0;
}

static int hunt_on_nodes(struct hunt *h, bool only_fatal_xids, struct error *err)
{
	const struct snapshot *snapshot = h->evidence->scan.snapshot;

	h->hosts = xcalloc(intern_count(&snapshot->hosts->names), 1);
	TRY(nodes_each_host(snapshot, h->attempt->texts[JOB_NODES], want_host, h, err));
	if (!only_fatal_xids) {
		TRY(find_latest(h, FAULT_NONE, NODE_LINES, err));
		if (h->found.len < NODE_LINES)
			return read_found(h, FROM_NODE, err);
	}
	/*
	 * In a flood, fatal Xids and each kind of fault get their own share of lines, so that none
	 * hides another.
	 */
	TRY(find_latest(h, SOUGHT_FATAL_XIDS, NODE_LINES, err));
	TRY(read_found(h, FROM_NODE, err));
	for (enum fault_kind kind = FAULT_NONE + 1; !only_fatal_xids && kind < FAULT_KINDS;
	     kind++) {
		TRY(find_latest(h, (int)kind, NODE_LINES, err));
		TRY(read_found(h, FROM_NODE, err));
	}
	return 0;
}

static int note_node(struct slice name, void *context, UNUSED struct error *err)
{
	intern(&((struct hunt *)context)->nodes, host_short_name(name));
	return 0;
}

/* Gives the last clue the first of the job's nodes that it lists. */
static int match_node(struct slice name, void *context, UNUSED struct error *err)
{
	struct hunt *h = context;
	struct clue *clue = *vec_last(&h->clues);

	if (!clue->node.len && intern_find(&h->nodes, host_short_name(name)) != INTERN_NONE)
		clue->node = arena_copy(&h->evidence->arena, name);
	return 0;
}

/* The controller writes `node cn04 reason`, `Node cn04` and `Nodes cn[03-04]`. */
static struct slice nodes_named(const struct clue *clue)
{
	struct slice before = slice_between(clue->text.ptr, clue->mark.ptr);
	struct slice list = word_after(before, "odes ");

	return list.len ? list : word_after(before, "ode ");
}

static int hunt_about_nodes(struct hunt *h, struct error *err)
{
	struct error malformed; /* such a list names no node */

	TRY(find_latest(h, SOUGHT_NODE_STATES, CONTROLLER_LINES, err));
	TRY(read_found(h, FROM_CONTROLLER, err));
	if (h->clues.len)
		hostlist_each(h->attempt->texts[JOB_NODES], note_node, h, &malformed);

	size_t count = h->clues.len;

	h->clues.len = 0;
	for (size_t i = 0; i < count; i++) {
		struct clue *clue = h->clues.at[i];

		h->clues.at[h->clues.len++] = clue;
		hostlist_each(nodes_named(clue), match_node, h, &malformed);
		h->clues.len -= !clue->node.len;
	}
	return 0;
}

/* Another job's line is private, and so is any job's output: a user can print anything. */
static int check_privacy(const struct hunt *h, struct clue *clue, struct error *err)
{
	clue->private = names_other_job(clue->text, h->job->id.number, h->job->raw_id);
	if (clue->private)
		return 0;
	vec_each(held, &h->job->claims)
		if (held->claim.kind >= CLAIM_MENTION && held->line == clue->line)
			return 0;

	/* In a log, only the lines of an OOM kill can be a job's without holding its id. */
	int in_log = clue->fault.kind == FAULT_OOM_KILL
			     ? 0
			     : evidence_mentions(h->evidence, h->job, clue->source, err);

	if (in_log)
		return MIN(in_log, 0);

	int claimed = job_line_set_has(h->evidence->scan.snapshot, clue->line, err);

	clue->private = claimed;
	return claimed;
}

/* The kernel reports one kill on several lines, of which only one names the victim's cgroup. */
static bool is_others_kill(const struct hunt *h, const struct clue *clue)
{
	int64_t owner = h->attempt->numbers[JOB_UID];
	uint64_t uid;

	if (clue->fault.kind != FAULT_OOM_KILL)
		return false;
	if (owner != JOB_UNKNOWN && number_after(clue->text, "UID:", &uid) &&
	    uid != (uint64_t)owner && slice_find(clue->text, S("cgroup")))
		return true;
	vec_each(other, &h->clues)
		if ((*other)->private && (*other)->fault.kind == FAULT_OOM_KILL &&
		    slice_eq((*other)->node, clue->node) &&
		    llabs((*other)->time - clue->time) <= MICROS)
			return true;
	return false;
}

int evidence_from_nodes(struct evidence *e, const struct job *job, const struct job_facts *attempt,
			bool only_fatal_xids, struct clues *out, struct error *err)
{
	AUTO(hunt_release) struct hunt h = { e, job, attempt, { job, { e->scan.snapshot } } };

	if (!attempt_window(attempt, &h.window.first, &h.window.last))
		return 0;
	if (attempt->state != STATE_COMPLETED)
		h.window.last += FAULT_GRACE;
	if (!only_fatal_xids)
		TRY(hunt_about_nodes(&h, err));
	TRY(hunt_on_nodes(&h, only_fatal_xids, err));
	clues_sort(&h.clues);
	vec_each(clue, &h.clues)
		TRY(check_privacy(&h, *clue, err));
	vec_each(each, &h.clues) {
		const struct clue *last = out->len ? *vec_last(out) : NULL;
		struct clue *clue = *each;

		if (!clue->private && !is_others_kill(&h, clue) &&
		    !(last && last->line == clue->line))
			vec_push(out, clue);
	}
	return 0;
}

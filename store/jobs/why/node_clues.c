/* Finds faults from and about a job's nodes: by time, host and token, and only then by text. */
#include "base/hostlist.h"
#include "jobs/nodes.h"
#include "jobs/why/claimed.h"
#include "jobs/why/evidence.h"
#include "query/host_query.h"
#include "query/selection.h"

enum {
	NODE_LINES = 200,
	CONTROLLER_LINES = 2000,
	FAMILY_TOKENS = 5,
	GRACE = 3 * MICROS, /* a fault may be logged just after the end that it caused */
};

/* In a flood, each family gets its own share of lines, so that it hides no other. */
static const char *const families[][FAMILY_TOKENS] = {
	{ "xid", "sxid" },
	{ "ue", "uncorrected", "corruption", "panic", "shutdown" },
	{ "edac", "ecc", "hardware" },
	{ "oom", "killed", "kill" },
	{ "lustreerror", "lneterror", "lustre", "lnet" },
	{ "link", "transmit", "cable" },
};
static const char *const about_nodes[FAMILY_TOKENS] = { "reason", "responding", "rebooted" };

struct candidate {
	uint32_t seconds, nanos;
	uint64_t line;
};

struct hunt {
	struct evidence *evidence;
	const struct job *job;
	const struct job_facts *attempt;
	struct interval window;
	VEC(struct host_interval) stays;
	struct interner nodes; /* filled when first needed */
	VEC(struct candidate) found;
	struct clues clues;
};

static void hunt_release(struct hunt *h)
{
	vec_release(&h->stays);
	intern_release(&h->nodes);
	vec_release(&h->found);
	vec_release(&h->clues);
}

static struct query *or_tokens(struct query *any, const char *const tokens[FAMILY_TOKENS])
{
	for (size_t i = 0; i < FAMILY_TOKENS && tokens[i]; i++) {
		struct query *token = query_token(slice_of(tokens[i]));

		any = any ? query_or(any, token) : token;
	}
	return any;
}

static int latest_first(const void *left, const void *right)
{
	const struct candidate *a = left;
	const struct candidate *b = right;

	if (a->seconds != b->seconds)
		return COMPARE(b->seconds, a->seconds);
	return a->nanos != b->nanos ? COMPARE(b->nanos, a->nanos) : COMPARE(b->line, a->line);
}

static int by_line(const void *a, const void *b)
{
	return COMPARE(((const struct candidate *)a)->line, ((const struct candidate *)b)->line);
}

/* Reads the latest `most` of the lines. */
static int read_latest(struct hunt *h, const struct selection *lines, size_t most,
		       enum origin origin, struct error *err)
{
	struct scan *scan = &h->evidence->scan;
	struct lineset set;

	h->found.len = 0;
	for (size_t span = 0; span < lines->spans.len; span++) {
		TRY(selection_span(lines, span, scan, &set, err));
		lineset_each(line, &set) {
			struct candidate next = { .line = scan->segment->id + line };

			TRY(scan_value(scan, COLUMN_SECONDS, line, &next.seconds, err));
			TRY(scan_value(scan, COLUMN_NANOS, line, &next.nanos, err));
			vec_push(&h->found, next);
		}
		vec_sort(&h->found, latest_first);
		h->found.len = MIN(h->found.len, most);
	}
	vec_sort(&h->found, by_line);
	vec_each(candidate, &h->found) {
		struct clue *clue;

		TRY(evidence_read(h->evidence, candidate->line, origin, &clue, err));
		if (clue->sign)
			vec_push(&h->clues, clue);
	}
	return 0;
}

/* Takes over `tokens`. */
static int select_lines(const struct hunt *h, const struct query *scope, struct query *tokens,
			struct selection **out, struct error *err)
{
	AUTO_DROP struct query *query = query_and(shared_hold(scope), tokens);

	return selection_run(query, h->evidence->scan.snapshot, NULL, out, err);
}

static int add_stay(uint32_t host, void *context, UNUSED struct error *err)
{
	struct hunt *h = context;

	vec_push(&h->stays, (struct host_interval){ host, h->window });
	return 0;
}

static int hunt_on_nodes(struct hunt *h, struct error *err)
{
	TRY(nodes_each_host(h->evidence->scan.snapshot, h->attempt->texts[JOB_NODES], add_stay, h,
			    err));
	if (!h->stays.len)
		return 0;

	AUTO_DROP struct query *scope = query_host_intervals(TAKE(h->stays.at), h->stays.len);
	AUTO_DROP struct selection *all = NULL;
	struct query *any = NULL;

	for (size_t i = 0; i < COUNT_OF(families); i++)
		any = or_tokens(any, families[i]);
	TRY(select_lines(h, scope, any, &all, err));
	if (all->total.lines_end <= NODE_LINES)
		return read_latest(h, all, NODE_LINES, FROM_NODE, err);
	for (size_t i = 0; i < COUNT_OF(families); i++) {
		AUTO_DROP struct selection *some = NULL;

		TRY(select_lines(h, scope, or_tokens(NULL, families[i]), &some, err));
		TRY(read_latest(h, some, NODE_LINES, FROM_NODE, err));
	}
	return 0;
}

static int note_node(struct slice name, void *context, UNUSED struct error *err)
{
	intern(&((struct hunt *)context)->nodes, node_short_name(name));
	return 0;
}

/* Gives the last clue the first of the job's nodes that it lists. */
static int match_node(struct slice name, void *context, UNUSED struct error *err)
{
	struct hunt *h = context;
	struct clue *clue = *vec_last(&h->clues);

	if (!clue->node.len && intern_find(&h->nodes, node_short_name(name)) != INTERN_NONE)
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
	AUTO_DROP struct query *scope = query_time(h->window);
	AUTO_DROP struct selection *lines = NULL;
	struct error malformed; /* such a list names no node */

	TRY(select_lines(h, scope, or_tokens(NULL, about_nodes), &lines, err));
	TRY(read_latest(h, lines, CONTROLLER_LINES, FROM_CONTROLLER, err));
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

	int claimed = line_is_claimed(h->evidence->scan.snapshot, clue->line, err);

	clue->private = claimed;
	return claimed;
}

/* The kernel reports one kill on several lines, of which only one names the victim's cgroup. */
static bool is_others_kill(const struct hunt *h, const struct clue *clue)
{
	int64_t owner = h->attempt->numbers[JOB_UID];
	uint64_t uid;

	if (clue->sign != SIGN_KERNEL_OOM)
		return false;
	if (owner != JOB_UNKNOWN && number_after(clue->text, "UID:", &uid) &&
	    uid != (uint64_t)owner && slice_find(clue->text, S("cgroup")))
		return true;
	vec_each(other, &h->clues)
		if ((*other)->private && (*other)->sign == SIGN_KERNEL_OOM &&
		    slice_eq((*other)->node, clue->node) &&
		    llabs((*other)->time - clue->time) <= MICROS)
			return true;
	return false;
}

int evidence_from_nodes(struct evidence *e, const struct job *job, const struct job_facts *attempt,
			struct clues *out, struct error *err)
{
	AUTO(hunt_release) struct hunt h = { e, job, attempt };

	if (!attempt_window(attempt, &h.window.first, &h.window.last))
		return 0;
	if (attempt->state != STATE_COMPLETED)
		h.window.last += GRACE;
	TRY(hunt_about_nodes(&h, err));
	TRY(hunt_on_nodes(&h, err));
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

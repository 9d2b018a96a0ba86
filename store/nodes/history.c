#include "nodes/history.h"

#include "base/cancel.h"
#include "db/snapshot/cached.h"

/* Two accounts of one change lie this close, as some give only whole seconds. */
#define NEAR (2 * (int64_t)MICROS)

static int sighting_order(const void *left, const void *right)
{
	const struct sighting *a = left;
	const struct sighting *b = right;

	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return a->witness != b->witness ? COMPARE(a->witness, b->witness)
					: COMPARE(a->order, b->order);
}

/* A snapshot that says since when a node is out also stands for that moment. */
static void add_beginnings(struct sighting_list *list)
{
	for (size_t i = 0, count = list->len; i < count; i++) {
		struct sighting start = list->at[i];

		if (start.kind != REPORT_OUT || start.since == TIME_NONE)
			continue;
		list->at[i].time = MAX(start.time, start.since);
		start.time = start.since;
		start.witness = WITNESS_SNAPSHOT;
		vec_push(list, start);
	}
}

static bool is_back(const struct sighting *s)
{
	return s->kind == REPORT_UP || s->kind == REPORT_RETURNED;
}

static bool is_exact(const struct sighting *s)
{
	return s->witness == WITNESS_LOG && s->time % MICROS;
}

/* The first sighting that is no more than a second before this time. */
static size_t first_near(const struct sighting_list *list, int64_t time)
{
	return partition_point(i, list->len, list->at[i].time < time - MICROS);
}

/* The time at which the log has the same change, or else the sighting's own. */
static int64_t exact_time(const struct sighting_list *list, const struct sighting *s)
{
	int64_t best = TIME_NONE;

	for (size_t i = first_near(list, s->time);
	     i < list->len && list->at[i].time < s->time + NEAR; i++) {
		const struct sighting *other = &list->at[i];

		/* The change within the same second is the best match. */
		if (is_exact(other) && other->kind != REPORT_REBOOT &&
		    is_back(other) == is_back(s) &&
		    (best == TIME_NONE || (best < s->time && other->time < s->time + MICROS)))
			best = other->time;
	}
	return best == TIME_NONE ? s->time : best;
}

/* The accounting ends a row and starts the next whenever the reason or the state changes. */
static bool is_only_a_new_row(const struct sighting_list *list, const struct sighting *end)
{
	for (size_t i = first_near(list, end->time);
	     i < list->len && list->at[i].time <= end->time + MICROS; i++) {
		const struct sighting *start = &list->at[i];

		if (start->witness == WITNESS_ACCOUNTING && start->kind == REPORT_OUT &&
		    start->time >= end->time && start->until != end->time)
			return true;
	}
	return false;
}

static void put_in_order(struct sighting_list *list)
{
	AUTO_FREE struct sighting_list aligned = { 0 };

	add_beginnings(list);
	vec_sort(list, sighting_order);
	vec_each(s, list) {
		if (s->witness == WITNESS_ACCOUNTING && is_back(s) && is_only_a_new_row(list, s))
			continue;
		vec_push(&aligned, *s);
		if (!is_exact(s))
			vec_last(&aligned)->time = exact_time(list, s);
	}
	vec_sort(&aligned, sighting_order);
	vec_release(list);
	*list = aligned;
	aligned.at = NULL;
}

/* One node while its sightings are played through. */
struct node_replay {
	struct node_history *history;
	uint32_t node;
	size_t first; /* its first outage */
	unsigned out; /* while this is not 0, the last outage is its open one */
	bool is_rebooting;
	int64_t changed; /* when the log or the accounting last had it out, in this outage */
	const struct sighting *early_reason; /* the log gives the reason just before the state */
};

static struct slice reason_of(const struct node_replay *r, const struct sighting *s)
{
	return intern_text(&r->history->seen.reasons, s->reason);
}

/* Tables cut a reason at their column's width, and sacctmgr marks that with a plus. */
static bool is_start_of(struct slice part, struct slice whole)
{
	slice_chop(&part, S("+"));
	return slice_starts(whole, part);
}

static void take_reason(struct node_replay *r, const struct sighting *s)
{
	struct slice *known = &vec_last(&r->history->outages)->reason;
	struct slice given = reason_of(r, s);

	if (!given.len || (s->witness != WITNESS_LOG && is_start_of(given, *known)) ||
	    (s->reason_yields && known->len && !slice_eq(*known, S("Not responding"))))
		return;
	*known = given;
}

/*
 * Guesses whether a node is down or drained, since `sinfo -R` has no column of states. These are
 * Slurm's own reasons for a node that it sets down.
 */
static unsigned likely_way(struct slice reason)
{
	static const char *const down[] = { "Not responding", "Node unexpectedly re",
					    "ResumeTimeout reache", "reboot timed out" };

	for (size_t i = 0; i < COUNT_OF(down); i++)
		if (slice_starts(reason, slice_of(down[i])))
			return OUT_DOWN;
	return OUT_DRAIN;
}

/*
 * Whether to ignore an undated snapshot. Its time is its file's mtime, which for a copy is too
 * late, so it may show an outage that was over by then.
 */
static bool is_stale(const struct node_replay *r, const struct sighting *s)
{
	if (s->witness != WITNESS_UNDATED)
		return false;
	if (s->kind == REPORT_UP)
		return r->changed != TIME_NONE && s->since <= r->changed;
	if (r->out || s->since != TIME_NONE)
		return !r->out;
	for (size_t i = r->first; i < r->history->outages.len; i++) {
		const struct outage *earlier = &r->history->outages.at[i];

		if (earlier->is_recorded && is_start_of(reason_of(r, s), earlier->reason))
			return true;
	}
	return false;
}

static void go_out(struct node_replay *r, const struct sighting *s)
{
	if (!r->out) {
		vec_push(&r->history->outages,
			 (struct outage){ r->node, s->time, TIME_NONE, s->time, .line = s->line });
		if (r->early_reason && s->time - r->early_reason->time < NEAR)
			take_reason(r, r->early_reason);
	}

	struct outage *outage = vec_last(&r->history->outages);
	bool is_recorded = s->witness <= WITNESS_ACCOUNTING;

	if (s->out)
		r->out = s->out | (s->witness == WITNESS_LOG ? r->out : 0);
	else if (!r->out)
		r->out = likely_way(reason_of(r, s));
	r->changed = is_recorded ? s->time : r->changed;
	outage->is_recorded |= is_recorded;
	if (!outage->is_recorded || s->witness != WITNESS_UNDATED)
		outage->last_seen = s->time;
	outage->is_down = r->out & OUT_DOWN;
	outage->was_down |= outage->is_down;
	if (s->witness != WITNESS_UNDATED || s->since == TIME_NONE)
		take_reason(r, s);
}

/*
 * Ends the outage, unless the node only returns and stays drained. One that was told to reboot is
 * nearly always told to resume too, which is not logged.
 */
static void come_back(struct node_replay *r, const struct sighting *s)
{
	bool was_out = r->out;

	r->out = s->kind == REPORT_RETURNED && !r->is_rebooting ? r->out & OUT_DRAIN : 0;
	r->is_rebooting = false;
	if (was_out && r->out) {
		vec_last(&r->history->outages)->is_down = false;
	} else if (was_out) {
		vec_last(&r->history->outages)->end = s->time;
		r->changed = TIME_NONE;
		r->early_reason = NULL;
	}
}

static void replay(struct node_history *history, uint32_t node, const struct sighting_list *list)
{
	struct node_replay r = { history, node, history->outages.len, .changed = TIME_NONE };

	vec_each(s, list) {
		history->has_state[node] |= s->kind == REPORT_OUT || is_back(s);
		if (is_stale(&r, s))
			continue;
		if (s->kind == REPORT_OUT)
			go_out(&r, s);
		else if (is_back(s))
			come_back(&r, s);
		else if (s->kind == REPORT_REBOOT)
			r.is_rebooting = true;
		else if (r.out)
			take_reason(&r, s);
		else
			r.early_reason = s;
	}
}

static void history_free(void *object)
{
	struct node_history *history = object;

	sightings_release(&history->seen);
	vec_release(&history->outages);
	free(history->has_state);
	free(history);
}

int node_history_of(const struct snapshot *snapshot, struct node_history **out, struct error *err)
{
	AUTO_CACHED place = cached_in(snapshot, CACHED_NODE_HISTORY, "");

	*out = cached_get(&place);
	if (*out)
		return 0;

	AUTO_DROP struct node_history *history = NEW(struct node_history);

	shared_init(&history->shared, history_free);
	TRY(sightings_read(&history->seen, snapshot, err));
	history->has_state = xcalloc(history->seen.of_node.len + 1, 1);
	for (uint32_t node = 0; node < history->seen.of_node.len; node++) {
		struct sighting_list *list = &history->seen.of_node.at[node];

		TRY(cancel_check(err));
		put_in_order(list);
		replay(history, node, list);
		vec_release(list);
	}
	cached_put(&place, history,
		   history->outages.len * sizeof(struct outage) + history->seen.reasons.text.len +
			   64 * history->seen.of_node.len);
	*out = TAKE(history);
	return 0;
}

#include "nodes/survey.h"

#include <math.h>

#include "base/hostlist.h"
#include "db/snapshot/cached.h"
#include "nodes/attempts.h"
#include "nodes/faults.h"
#include "nodes/suspect.h"

const char *service_state_name(enum service_state state)
{
	static const char *const names[] = { "", "UP", "DRAIN", "DOWN" };

	return names[state];
}

uint32_t survey_node(struct node_survey *survey, struct slice name)
{
	name = host_short_name(name);

	uint32_t node = intern(&survey->names, name);

	if (node == survey->nodes.len)
		vec_push(&survey->nodes,
			 (struct surveyed_node){ arena_copy(&survey->texts, name),
						 .since = TIME_NONE, .down_seconds = NODE_UNKNOWN,
						 .availability = NAN });
	return node;
}

void survey_include(struct node_survey *survey, struct interval interval)
{
	intervals_widen(&survey->times, interval, &survey->period);
}

void survey_mark(const struct node_survey *survey, struct slot_set *set, int64_t time)
{
	if (time == TIME_NONE || time < survey->period.first || time > survey->period.last)
		return;

	int64_t length = survey->period.last - survey->period.first + 1;
	size_t slot = (size_t)((double)(time - survey->period.first) / (double)length * TIME_SLOTS);

	slot = MIN(slot, TIME_SLOTS - 1);
	set->words[slot / 64] |= (uint64_t)1 << slot % 64;
}

static int64_t whole_seconds(int64_t time)
{
	return time - time % MICROS;
}

static int64_t chosen_seconds(const struct node_survey *survey, int64_t start, int64_t end)
{
	return intervals_cover(&survey->times, whole_seconds(start), whole_seconds(end)) / MICROS;
}

/* The history's nodes come first, so they have the same numbers in both. */
static void add_known_nodes(struct node_survey *survey)
{
	const struct interner *names = &survey->history->seen.names;

	for (uint32_t i = 0; i < intern_count(names); i++) {
		uint32_t node = survey_node(survey, intern_text(names, i));

		survey->nodes.at[node].is_scheduled = true;
	}
}

/* `heard` is when anything was last heard of the cluster. */
static void add_outages(struct node_survey *survey, int64_t heard)
{
	int64_t moment = survey->times.len ? vec_last(&survey->times)->last : TIME_NONE;

	vec_each(outage, &survey->history->outages) {
		struct surveyed_node *node = &survey->nodes.at[outage->node];
		bool lasts = outage->end == TIME_NONE;
		struct surveyed_outage row = { outage, lasts ? MAX(heard, outage->last_seen)
							     : outage->end };

		if (outage->start <= moment && (lasts || outage->end > moment)) {
			node->state = (lasts ? outage->is_down : outage->was_down) ? SERVICE_DOWN
										   : SERVICE_DRAIN;
			node->since = outage->start;
			node->reason = outage->reason;
		} else if (outage->start <= moment) {
			node->since = outage->end;
		}
		if (!intervals_meet(&survey->times,
				    (struct interval){ outage->start, lasts ? INT64_MAX
									    : MAX(outage->end - 1,
										  outage->start) }))
			continue;
		if (!node->outage_count++)
			node->first_outage = survey->outages.len;
		row.chosen_seconds = chosen_seconds(survey, outage->start, row.until);
		vec_push(&survey->outages, row);
	}
}

static void sum_outages(const struct node_survey *survey, struct surveyed_node *node,
			bool has_state)
{
	const struct sightings *seen = &survey->history->seen;
	struct interval watched = survey->watched;
	bool is_watched = node->is_scheduled && watched.first != TIME_NONE;
	int64_t watched_out = 0;

	if (!node->state &&
	    (has_state ||
	     (node->is_scheduled && (seen->has_listing || seen->watched.first != TIME_NONE))))
		node->state = SERVICE_UP;
	node->has_outages = is_watched || node->outage_count;
	if (node->has_outages)
		node->down_seconds = 0;
	for (size_t i = 0; i < node->outage_count; i++) {
		const struct surveyed_outage *o = &survey->outages.at[node->first_outage + i];

		node->down_seconds += o->chosen_seconds;
		if (is_watched)
			watched_out += chosen_seconds(survey, MAX(o->outage->start, watched.first),
						      MIN(o->until, watched.last + 1));
	}

	int64_t seconds = is_watched ? chosen_seconds(survey, watched.first, watched.last + 1) : 0;

	if (seconds)
		node->availability = 1 - (double)watched_out / (double)seconds;
}

static int node_order(const void *a, const void *b)
{
	return hostlist_compare(((const struct surveyed_node *)a)->name,
				((const struct surveyed_node *)b)->name);
}

/* Drops the nodes that are not chosen, with their outages, and sorts the others. */
static void keep_chosen(struct node_survey *survey)
{
	__typeof__(survey->outages) outages = { 0 };
	size_t kept = 0;

	vec_each(node, &survey->nodes)
		if (node->is_chosen && node->name.len)
			survey->nodes.at[kept++] = *node;
	survey->nodes.len = kept;
	vec_sort(&survey->nodes, node_order);
	vec_each(node, &survey->nodes) {
		size_t first = outages.len;

		for (size_t i = 0; i < node->outage_count; i++)
			vec_push(&outages, survey->outages.at[node->first_outage + i]);
		node->first_outage = first;
	}
	vec_release(&survey->outages);
	survey->outages = outages;
}

/*
 * Settles the period that pictures show. An outage that began before it is drawn from its edge, and
 * widens it only if the log and the accounting give no period.
 */
static void settle_period(struct node_survey *survey, struct interval watched)
{
	intervals_widen(&survey->times, watched, &survey->watched);
	survey_include(survey, watched);
	if (survey->period.first != TIME_NONE && watched.first != TIME_NONE)
		return;
	vec_each(o, &survey->outages)
		survey_include(survey, (struct interval){ o->outage->start, o->until });
}

static int make_survey(struct node_survey *survey, const struct snapshot *snapshot,
		       const struct filter *filter, struct error *err)
{
	AUTO(node_attempts_release) struct node_attempts attempts = { 0 };
	AUTO(fault_lines_release) struct fault_lines faults = { 0 };
	const struct node_history *history = survey->history;
	struct interval watched = history->seen.watched;

	add_known_nodes(survey);
	TRY(node_attempts_gather(&attempts, survey, snapshot, err));
	TRY(fault_lines_find(&faults, survey, snapshot, filter, err));
	if (watched.first != TIME_NONE)
		watched.last = MAX(watched.last, attempts.heard);
	add_outages(survey, MAX(history->seen.latest, attempts.heard));
	settle_period(survey, watched);
	TRY(fault_lines_count(&faults, survey, err));
	TRY(node_attempts_count(&attempts, survey, err));
	for (size_t i = 0; i < survey->nodes.len; i++) {
		struct surveyed_node *node = &survey->nodes.at[i];

		node->is_chosen = filter_admits(filter, SUBJECT_HOST, node->name);
		sum_outages(survey, node, i < history->seen.of_node.len && history->has_state[i]);
	}
	TRY(suspects_find(&attempts, survey, err));
	keep_chosen(survey);
	return 0;
}

static void survey_free(void *object)
{
	struct node_survey *survey = object;

	shared_drop(survey->history);
	vec_release(&survey->times);
	vec_release(&survey->nodes);
	vec_release(&survey->outages);
	vec_release(&survey->faults);
	intern_release(&survey->names);
	arena_release(&survey->texts);
	free(survey);
}

int node_survey_of(const struct snapshot *snapshot, const struct filter *filter,
		   const char *cache_name, struct node_survey **out, struct error *err)
{
	AUTO_CACHED place = cached_in(snapshot, CACHED_NODE_SURVEY, cache_name);
	struct node_history *history;

	*out = cached_get(&place);
	if (*out)
		return 0;
	TRY(node_history_of(snapshot, &history, err));

	AUTO_DROP struct node_survey *survey = NEW(struct node_survey);

	shared_init(&survey->shared, survey_free);
	survey->history = history;
	survey->times = filter_times(filter);
	survey->period = survey->watched = (struct interval){ TIME_NONE, TIME_NONE };
	TRY(make_survey(survey, snapshot, filter, err));
	cached_put(&place, survey,
		   survey->nodes.cap * sizeof(*survey->nodes.at) + survey->texts.total +
			   survey->faults.cap * sizeof(*survey->faults.at) +
			   history->outages.len * sizeof(*history->outages.at));
	*out = TAKE(survey);
	return 0;
}

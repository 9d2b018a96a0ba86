#include "nodes/suspect.h"

#include <math.h>

#include "base/cancel.h"
#include "nodes/chance.h"

#define FALSE_ALARMS 0.01
#define LEAST_RATIO 2.0
#define LEAST_SCORE 2.0 /* a chance of about 2%, which is far from any threshold */

/* Jobs that come within this many seconds of the one before were submitted together. */
enum { BATCH_GAP = 60 };

/* The ways to group attempts. In each, they share their user, partition and rough size. */
enum attempt_grouping {
	SAME_BATCH, /* an array, or jobs of one name that were submitted together */
	SAME_NAME,
	SAME_USER,
	GROUPINGS
};

enum { NO_GROUP = (1 << 30) - 1 };

/* The attempts, grouped in one way. */
struct like_attempts {
	struct group_member {
		uint32_t group : 31; /* NO_GROUP if the attempt is left out */
		uint32_t failed : 1;
	} * of_attempt;
	VEC(struct group_outcomes) groups;
};

struct suspicion {
	uint32_t node;
	enum attempt_grouping grouping;
	double score; /* as failure_score() gives it; 0 if the node is not suspect */
};

struct suspect_search {
	const struct node_attempts *attempts;
	struct like_attempts ways[GROUPINGS];
	double threshold;
	VEC(struct suspicion) suspicions;

	/*
	 * For the node that is being tested: its attempts, and the groups that have attempts both
	 * there and elsewhere.
	 */
	struct list_numbers on_node;
	VEC(struct group_outcomes) compared;
	struct list_numbers examples; /* an attempt of each of those */
};

static void suspect_search_release(struct suspect_search *s)
{
	for (int way = 0; way < GROUPINGS; way++) {
		free(s->ways[way].of_attempt);
		vec_release(&s->ways[way].groups);
	}
	vec_release(&s->suspicions);
	vec_release(&s->on_node);
	vec_release(&s->compared);
	vec_release(&s->examples);
}

/* Grouping the attempts. */

struct kind_of_work {
	uint32_t group;
	uint32_t latest_submit;
	uint32_t successes;
};

struct grouper {
	struct interner kinds, failures;
	VEC(struct kind_of_work) of_kind;
};

static void grouper_release(struct grouper *g)
{
	intern_release(&g->kinds);
	intern_release(&g->failures);
	vec_release(&g->of_kind);
}

static uint32_t number_for(struct interner *in, const uint32_t *key, size_t count)
{
	return intern(in, (struct slice){ (const char *)key, count * sizeof(*key) });
}

/*
 * Failures that have one cause are no independent evidence, so only the first counts. That holds
 * for the jobs that one outage kills. Beyond a batch it also holds for those that fail on a node
 * with no success in between, as they do while someone debugs a script.
 */
static bool is_repeat(struct grouper *g, const struct node_attempt *attempt,
		      const struct kind_of_work *kind, enum attempt_grouping way)
{
	bool is_lost = attempt->outcome == OUTCOME_NODE_LOST;
	const uint32_t key[] = { attempt->list, is_lost ? NO_GROUP : kind->group,
				 is_lost ? attempt->end : kind->successes };
	uint32_t known = intern_count(&g->failures);

	return (is_lost || way != SAME_BATCH) &&
	       number_for(&g->failures, key, COUNT_OF(key)) < known;
}

static struct kind_of_work *kind_of(struct grouper *g, struct like_attempts *like,
				    const struct node_attempt *attempt, uint32_t nodes,
				    enum attempt_grouping way)
{
	bool is_array = way == SAME_BATCH && attempt->array;
	const uint32_t key[] = { attempt->user, attempt->partition, (uint32_t)__builtin_clz(nodes),
				 way == SAME_USER ? 0 : attempt->name,
				 is_array ? attempt->array : 0 };
	uint32_t id = number_for(&g->kinds, key, COUNT_OF(key));
	bool is_new = id == g->of_kind.len;

	if (is_new)
		vec_push(&g->of_kind, (struct kind_of_work){ 0 });

	struct kind_of_work *kind = &g->of_kind.at[id];

	if (is_new || (way == SAME_BATCH && !is_array &&
		       llabs((int64_t)attempt->submit - kind->latest_submit) > BATCH_GAP)) {
		kind->group = (uint32_t)like->groups.len;
		vec_push(&like->groups, (struct group_outcomes){ 0 });
	}
	kind->latest_submit = attempt->submit;
	return kind;
}

static void group_attempts(const struct node_attempts *attempts, enum attempt_grouping way,
			   struct like_attempts *like)
{
	AUTO(grouper_release) struct grouper g = { 0 };

	like->of_attempt = xcalloc(attempts->all.len + 1, sizeof(*like->of_attempt));
	for (size_t i = 0; i < attempts->all.len; i++) {
		const struct node_attempt *attempt = &attempts->all.at[i];
		bool failed = attempt->outcome >= OUTCOME_FAILED;

		like->of_attempt[i] = (struct group_member){ NO_GROUP, failed };
		if (attempt->outcome == OUTCOME_OTHER)
			continue;

		struct kind_of_work *kind =
			kind_of(&g, like, attempt, attempts->lists.at[attempt->list].count, way);

		if (failed && is_repeat(&g, attempt, kind, way))
			continue;
		kind->successes += !failed;
		like->of_attempt[i].group = kind->group & NO_GROUP;
		like->groups.at[kind->group].all++;
		like->groups.at[kind->group].failed += failed;
	}
}

/* Testing one node. */

static const struct node_attempt *example_of(const struct suspect_search *s, size_t compared)
{
	return &s->attempts->all.at[s->examples.at[compared]];
}

static void compare_node(struct suspect_search *s, enum attempt_grouping way)
{
	struct like_attempts *like = &s->ways[way];
	size_t kept = 0;

	s->compared.len = s->examples.len = 0;
	vec_each(attempt, &s->on_node) {
		struct group_member member = like->of_attempt[*attempt];

		if (member.group == NO_GROUP)
			continue;
		if (!like->groups.at[member.group].here++)
			vec_push(&s->examples, *attempt);
		like->groups.at[member.group].failed_here += member.failed;
	}
	vec_each(example, &s->examples) {
		struct group_outcomes *g = &like->groups.at[like->of_attempt[*example].group];

		if (g->here < g->all && g->failed && g->failed < g->all) {
			vec_push(&s->compared, *g);
			s->examples.at[kept++] = *example;
		}
		g->here = g->failed_here = 0;
	}
	s->examples.len = kept;
}

/*
 * One user may keep a node for trials that fail. So when unlike jobs are compared, the excess of
 * failures must not come mostly from one user.
 */
static bool is_shown_by_several_users(const struct suspect_search *s)
{
	AUTO_FREE VEC(double) by_user = { 0 };
	double total = 0;
	double most = 0;

	for (size_t i = 0; i < s->compared.len; i++) {
		double excess =
			s->compared.at[i].failed_here - expected_failures(&s->compared.at[i]);

		while (by_user.len <= example_of(s, i)->user)
			vec_push(&by_user, 0);
		by_user.at[example_of(s, i)->user] += excess;
		total += excess;
	}
	vec_each(excess, &by_user)
		most = fmax(most, *excess);
	return most < 0.75 * total;
}

static struct suspicion test_node(struct suspect_search *s, uint32_t node)
{
	struct suspicion best = { node };

	node_attempts_on(s->attempts, node, &s->on_node);
	for (enum attempt_grouping way = 0; way < GROUPINGS; way++) {
		compare_node(s, way);

		double score = failure_score(s->compared.at, s->compared.len);

		/* The exact test costs the most, so it comes last. */
		if (score < LEAST_SCORE ||
		    failure_ratio(s->compared.at, s->compared.len) < LEAST_RATIO ||
		    (way == SAME_USER && !is_shown_by_several_users(s)) ||
		    chance_of_failures(s->compared.at, s->compared.len) >= s->threshold)
			continue;
		/* The closest comparison that suffices is the easiest to believe. */
		best.grouping = best.score > 0 ? best.grouping : way;
		best.score = fmax(best.score, score);
	}
	return best;
}

static void describe(struct buf *out, struct suspect_search *s, const struct suspicion *found)
{
	struct group_outcomes sum = { 0 };
	uint32_t array = 0;

	node_attempts_on(s->attempts, found->node, &s->on_node);
	compare_node(s, found->grouping);
	vec_each(g, &s->compared)
		sum = (struct group_outcomes){ sum.all + g->all, sum.failed + g->failed,
					       sum.here + g->here,
					       sum.failed_here + g->failed_here };

	/* One array that has most of the failures, and is proof enough, says it best. */
	for (size_t i = 0; !array && found->grouping == SAME_BATCH && i < s->compared.len; i++) {
		const struct group_outcomes *g = &s->compared.at[i];

		if (2 * g->failed_here > sum.failed_here && chance_of_failures(g, 1) < s->threshold)
			array = example_of(s, i)->array;
		sum = array ? *g : sum;
	}
	buf_printf(out, "%u of %u ", sum.failed_here, sum.here);
	if (array)
		buf_printf(out, "tasks of %llu",
			   (unsigned long long)s->attempts->arrays.at[array - 1]);
	else
		buf_adds(out, "jobs");
	buf_printf(out, " failed here, %u of %u %selsewhere", sum.failed - sum.failed_here,
		   sum.all - sum.here,
		   array                          ? ""
		   : found->grouping == SAME_USER ? "of the same users "
						  : "like them ");
}

/*
 * Leaves out the attempts that a suspect explains, so that they do not count against the nodes that
 * ran them with it.
 */
static void forget_node(struct suspect_search *s, uint32_t node)
{
	node_attempts_on(s->attempts, node, &s->on_node);
	for (struct like_attempts *like = s->ways; like < s->ways + GROUPINGS; like++) {
		vec_each(attempt, &s->on_node) {
			struct group_member *member = &like->of_attempt[*attempt];

			if (member->group == NO_GROUP)
				continue;
			like->groups.at[member->group].all--;
			like->groups.at[member->group].failed -= member->failed;
			member->group = NO_GROUP;
		}
	}
}

/* Names the most suspect node, or several with equal evidence, and tests the others again. */
static void name_worst(struct suspect_search *s, struct node_survey *survey)
{
	double most = 0;
	size_t kept = 0;

	vec_each(one, &s->suspicions)
		most = fmax(most, one->score);
	vec_each(one, &s->suspicions) {
		AUTO_BUF text = { 0 };

		if (one->score < most * (1 - 1e-9))
			continue;
		describe(&text, s, one);
		survey->nodes.at[one->node].suspect = arena_copy(&survey->texts, buf_slice(&text));
	}
	vec_each(one, &s->suspicions)
		if (survey->nodes.at[one->node].suspect.len)
			forget_node(s, one->node);
	vec_each(one, &s->suspicions) {
		struct suspicion again = test_node(s, one->node);

		if (again.score > 0)
			s->suspicions.at[kept++] = again;
	}
	s->suspicions.len = kept;
}

static int test_nodes(struct suspect_search *s, const struct node_survey *survey, bool are_chosen,
		      struct error *err)
{
	for (uint32_t node = 0; node < s->attempts->lists_of.len; node++) {
		if (survey->nodes.at[node].is_chosen != are_chosen)
			continue;
		TRY(cancel_check(err));

		struct suspicion found = test_node(s, node);

		if (found.score > 0)
			vec_push(&s->suspicions, found);
	}
	return 0;
}

int suspects_find(const struct node_attempts *attempts, struct node_survey *survey,
		  struct error *err)
{
	AUTO(suspect_search_release) struct suspect_search s = { attempts };
	size_t tested = 0;

	vec_each(lists, &attempts->lists_of)
		tested += lists->len > 0;
	s.threshold = FALSE_ALARMS / GROUPINGS / (double)MAX(tested, 1);
	for (enum attempt_grouping way = 0; way < GROUPINGS; way++)
		group_attempts(attempts, way, &s.ways[way]);
	/* The other nodes matter only in that they may explain a chosen one's failures. */
	TRY(test_nodes(&s, survey, true, err));
	if (s.suspicions.len)
		TRY(test_nodes(&s, survey, false, err));
	while (s.suspicions.len) {
		TRY(cancel_check(err));
		name_worst(&s, survey);
	}
	return 0;
}

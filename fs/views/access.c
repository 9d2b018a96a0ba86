/* Who may read a node on a mount that several users share. What no table here names is closed. */
#include "db/cached.h"
#include "fs/views/jobs/job.h"
#include "jobs/owner.h"

struct grant {
	const char *name;
	enum owner_reach needs;
};

/* The entries of a job's directory, and of the selections in it, that its owner may read. */
static const struct grant open_entries[] = {
	{ "job.tsv", REACH_RECORD },      { "nodes", REACH_RECORD },
	{ "attempts.tsv", REACH_RECORD }, { "attempt", REACH_RECORD },
	{ "steps.tsv", REACH_LINES },     { "why", REACH_LINES },
	{ "output", REACH_LINES },        { "metrics.tsv", REACH_LINES },
	{ "lines", REACH_LINES },         { "count", REACH_LINES },
	{ "timeline", REACH_LINES },      { "summary", REACH_LINES },
	{ "events", REACH_LINES },        { "events.jsonl", REACH_LINES },
	{ "hosts.tsv", REACH_LINES },     { "levels.tsv", REACH_LINES },
	{ "days.tsv", REACH_LINES },      { "sources.tsv", REACH_LINES },
	{ "templates.tsv", REACH_LINES }, { "tokens.tsv", REACH_LINES },
	{ "histogram.svg", REACH_LINES }, { "pieces", REACH_LINES },
	{ "scores", REACH_LINES },        { "anomalies.tsv", REACH_LINES },
	{ "jobs.tsv", REACH_JOINS },      { 0 },
};

/* The same for the X of by-X and not-X. */
static const struct grant open_keys[] = {
	{ "token", REACH_LINES },     { "prefix", REACH_LINES },
	{ "substring", REACH_LINES }, { "regex", REACH_LINES },
	{ "stem", REACH_LINES },      { "piece", REACH_LINES },
	{ "host", REACH_LINES },      { "level", REACH_LINES },
	{ "time", REACH_LINES },      { "line", REACH_LINES },
	{ "template", REACH_LINES },  { "source", REACH_LINES },
	{ "job", REACH_LINES },       { "user", REACH_JOINS },
	{ "state", REACH_JOINS },     { 0 },
};

/* What is known of one job's directory, in one snapshot and with one set of accounts. */
struct job_access {
	struct shared shared;
	uint64_t generation;
	int64_t epoch;
	uint32_t owner;
	atomic_int reach; /* -1 until it is needed */
};

static int standing_of(const struct node *dir, struct job_access **out, struct error *err)
{
	AUTO_CACHED place = cached_at(dir->snapshot->store, CACHED_STANDING, "%s", dir->path);
	AUTO_DROP struct job_access *s = cached_get(&place);
	int64_t epoch = accounts_epoch();

	if (!s || s->generation != dir->snapshot->generation || s->epoch != epoch) {
		shared_drop(s);
		s = NEW(struct job_access);
		shared_init(&s->shared, free);
		s->generation = dir->snapshot->generation;
		s->epoch = epoch;
		s->reach = -1;
		TRY(job_owner(dir->snapshot, dir->data, &s->owner, err));
		cached_put(&place, s, sizeof(*s) + strlen(place.key));
	}
	*out = TAKE(s);
	return 0;
}

static int owner_of(const struct node *dir, uint32_t *out, struct error *err)
{
	AUTO_DROP struct job_access *s = NULL;

	TRY(standing_of(dir, &s, err));
	*out = s->owner;
	return 0;
}

static const struct grant *grant_for(const struct node *node)
{
	struct slice name = slice_of(strrchr(node->path, '/') + 1);
	bool is_key = slice_skip(&name, S("by-")) || slice_skip(&name, S("not-"));

	for (const struct grant *g = is_key ? open_keys : open_entries; g->name; g++)
		if (slice_eq(name, slice_of(g->name)))
			return g;
	return NULL;
}

/* 1 if the owner of the job's directory `dir` may go on from the node's parent to it. */
static int is_granted(const struct node *node, const struct node *dir, struct error *err)
{
	if (node->parent->type != &job_dir && node->parent->type != &selection_type)
		return node->type == &selection_type || node_kind(node) == NODE_LINK; /* a value */

	const struct grant *grant = grant_for(node);

	if (!grant || grant->needs == REACH_RECORD)
		return grant != NULL;

	AUTO_DROP struct job_access *s = NULL;
	enum owner_reach reach;

	TRY(standing_of(dir, &s, err));
	if (s->reach < 0) {
		TRY(job_reach(dir->snapshot, dir->data, s->owner, &reach, err));
		s->reach = (int)reach;
	}
	return s->reach >= (int)grant->needs;
}

static int reader_below(const struct node *node, uint32_t above, uint32_t *out, struct error *err)
{
	*out = READER_ADMIN;
	if (above == READER_PASSING) {
		if (!strcmp(node->path, "by-job"))
			*out = READER_PASSING;
		else if (node->type == &job_dir)
			return owner_of(node, out, err);
		return 0;
	}

	const struct node *dir = node;
	uint32_t owner;

	while (dir && dir->type != &job_dir)
		dir = dir->parent;
	if (above == READER_ADMIN || !dir)
		return 0;
	TRY(owner_of(dir, &owner, err));
	if (owner != above)
		return 0;

	int granted = dir == node ? 1 : is_granted(node, dir, err);

	TRY(granted);
	*out = granted ? above : READER_ADMIN;
	return 0;
}

int node_reader(const struct node *node, uint32_t *out, struct error *err)
{
	VEC(const struct node *) chain = { 0 };
	int status = 0;

	for (; node->parent; node = node->parent)
		vec_push(&chain, node);
	*out = READER_PASSING;
	while (chain.len && !status)
		status = reader_below(chain.at[--chain.len], *out, out, err);
	vec_release(&chain);
	return status;
}

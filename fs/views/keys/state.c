#include "base/escape.h"
#include "fs/views/jobs/listing.h"
#include "fs/views/keys/key.h"
#include "jobs/job_query.h"

static int state_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		       struct error *err)
{
	AUTO_BUF word = { 0 };
	AUTO_BUF all = { 0 };

	unescape_name(&word, value);
	for (enum job_state state = STATE_UNKNOWN + 1; state < STATE_COUNT; state++) {
		if (slice_eq_nocase(buf_slice(&word), slice_of(state_name(state)))) {
			*out = query_state(state);
			return 0;
		}
		buf_printf(&all, " %s", state_name(state));
	}
	return error_set(err, ENOENT, "\"%.*s\" is not a job's state; those are%s", FMT(value),
			 buf_string(&all));
}

static int note_state(const struct job_match *match, void *seen, UNUSED struct error *err)
{
	((bool *)seen)[match->job->facts.state] = true;
	return 0;
}

static int state_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	bool seen[STATE_COUNT] = { 0 };

	TRY(node_jobs(dir, note_state, seen, err));
	for (enum job_state state = STATE_UNKNOWN + 1; state < STATE_COUNT; state++)
		if (seen[state])
			TRY(rendering_list(rendering, NODE_DIR, slice_of(state_name(state)), err));
	return 0;
}

const struct key state_key = {
	.name = "state",
	.example = "FAILED",
	.summary = "the lines that name any job whose last attempt is in that state",
	.listed = true,
	.access = ACCESS_JOINS,
	.parse = state_parse,
	.list = state_list,
};

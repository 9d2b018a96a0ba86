#include "jobs/lines.h"

#include "jobs/group.h"
#include "jobs/nodes.h"

void job_add_ranges(const struct job *job, enum claim_kind kind, struct line_ranges *out)
{
	vec_each(held, &job->claims)
		if (kind == CLAIM_KINDS || held->claim.kind == kind)
			vec_push(out, (struct line_range){ held->line, held->claim.lines });
	if (!job->group)
		return;
	vec_each(lines, &job->group->lines)
		if (kind == CLAIM_KINDS || lines->kind == kind)
			vec_push(out, (struct line_range){ lines->first, lines->count });
}

struct query *job_lines_of_kind(const struct job *job, enum claim_kind kind)
{
	struct line_ranges ranges = { 0 };

	job_add_ranges(job, kind, &ranges);
	vec_trim(&ranges);
	return query_listed_lines(ranges.at, ranges.len);
}

struct query *job_lines(const struct job *job)
{
	return job_lines_of_kind(job, CLAIM_KINDS);
}

bool job_has_claim(const struct job *job, enum claim_kind kind)
{
	AUTO_FREE struct line_ranges ranges = { 0 };

	job_add_ranges(job, kind, &ranges);
	return ranges.len;
}

int job_has_output(const struct snapshot *snapshot, const struct job *job, struct error *err)
{
	const struct job_key keys[] = { job->key, job_key_of(&(struct job_id){ job->raw_id }) };
	AUTO_SOURCE empty = { 0 };

	if (job_has_claim(job, CLAIM_OUTPUT))
		return 1;
	for (size_t i = 0; i < COUNT_OF(keys); i++) {
		int status = source_tagged(snapshot, job_key_slice(&keys[i]), &empty, err);

		if (status != -ENOENT)
			return status < 0 ? status : !empty.lines;
	}
	return 0;
}

struct stays {
	const struct snapshot *snapshot;
	int64_t slack;
	struct host_intervals *list;
	struct interval interval;
};

static int add_stay(uint32_t host, void *context, UNUSED struct error *err)
{
	struct stays *stays = context;

	vec_push(stays->list, (struct host_interval){ host, stays->interval });
	return 0;
}

static int add_stays(const struct job *job, void *context, struct error *err)
{
	struct stays *stays = context;
	int64_t from;
	int64_t to;

	vec_each(attempt, &job->attempts) {
		if (!attempt_window(attempt, &from, &to))
			continue;
		stays->interval = (struct interval){ from - stays->slack, to + stays->slack };
		TRY(nodes_each_host(stays->snapshot, attempt->texts[JOB_NODES], add_stay, stays,
				    err));
	}
	return 0;
}

/* Adds where and when it ran, give or take `slack` microseconds. */
static int job_stays(const struct snapshot *snapshot, const struct job *job, int64_t slack,
		     struct host_intervals *out, struct error *err)
{
	return job_each_part(snapshot, job, add_stays, &(struct stays){ snapshot, slack, out },
			     err);
}

int job_lines_on_nodes(const struct snapshot *snapshot, const struct job *job, int64_t slack,
		       struct query **out, struct error *err)
{
	AUTO_FREE struct host_intervals stays = { 0 };

	TRY(job_stays(snapshot, job, slack, &stays, err));
	*out = query_host_intervals(TAKE(stays.at), stays.len);
	(*out)->unsettled = true;
	return 0;
}

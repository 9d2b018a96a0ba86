#include "job_table/job_queue.h"

enum { LARGEST_QUEUE = 8192 };

void job_queue_clear(struct job_queue *q)
{
	vec_each(queued, &q->jobs)
		shared_drop(queued->job);
	arena_release(&q->hosts);
	q->jobs.len = q->outputs.len = q->size = 0;
	q->has_output = false;
}

void job_queue_release(struct job_queue *q)
{
	job_queue_clear(q);
	vec_release(&q->jobs);
	vec_release(&q->outputs);
}

bool job_queue_add(struct job_queue *q, const struct job *job)
{
	struct queued_output output = { .job = q->jobs.len };

	vec_each(held, &job->claims) {
		if (held->claim.kind != CLAIM_OUTPUT)
			continue;
		output.line = held->line;
		q->has_output = true;
	}
	vec_push(&q->outputs, output);
	vec_push(&q->jobs, (struct queued_job){ shared_hold(job) });
	q->size += 1 + job->claims.len;
	return !q->has_output || q->size >= LARGEST_QUEUE;
}

static int compare_outputs(const void *left, const void *right)
{
	const struct queued_output *a = left;
	const struct queued_output *b = right;

	return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->job, b->job);
}

int job_queue_find_causes(struct job_queue *q, struct cause_finder *finder, struct error *err)
{
	vec_sort(&q->outputs, compare_outputs);
	vec_each(output, &q->outputs) {
		struct queued_job *queued = &q->jobs.at[output->job];

		TRY(job_cause(finder, queued->job, &queued->cause, err));
		queued->cause.host = arena_copy(&q->hosts, queued->cause.host);
	}
	return 0;
}

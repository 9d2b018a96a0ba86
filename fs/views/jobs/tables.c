/* job.tsv, nodes, steps.tsv and attempts.tsv. */
#include "base/escape.h"
#include "base/hostset.h"
#include "fs/views/cells.h"
#include "fs/views/jobs/job.h"
#include "jobs/group.h"
#include "jobs/why/verdict.h"

static const struct job_field {
	const char *name;
	enum { OWN, TEXT, INTEGER, TIME, MICROSECONDS } form;
	int index;
} fields[] = {
	{ "name", TEXT, JOB_NAME },
	{ "user", TEXT, JOB_USER },
	{ "account", TEXT, JOB_ACCOUNT },
	{ "partition", TEXT, JOB_PARTITION },
	{ "state", OWN },
	{ "exit_code", INTEGER, JOB_EXIT_CODE },
	{ "signal", INTEGER, JOB_SIGNAL },
	{ "submit", TIME, JOB_SUBMIT },
	{ "start", TIME, JOB_START },
	{ "end", TIME, JOB_END },
	{ "elapsed_s", INTEGER, JOB_ELAPSED },
	{ "nodes", TEXT, JOB_NODES },
	{ "node_count", INTEGER, JOB_NODE_COUNT },
	{ "cpus", INTEGER, JOB_CPUS },
	{ "cpu_s", MICROSECONDS, JOB_CPU_TIME },
	{ "max_rss_bytes", INTEGER, JOB_MAX_RSS },
};

static const struct job_field requests[] = {
	{ "limit_s", INTEGER, JOB_TIME_LIMIT },
	{ "gpus", INTEGER, JOB_GPUS },
	{ "req_mem_bytes", INTEGER, JOB_REQ_MEMORY },
};

static void put_text_row(struct buf *out, const char *name, struct slice text)
{
	buf_printf(out, "%s\t", name);
	put_text_cell(out, text);
	end_row(out);
}

static void put_field(struct buf *out, const struct job_field *field, const struct job_facts *facts)
{
	buf_printf(out, "%s\t", field->name);
	if (field->form == OWN)
		put_text_cell(out, slice_of(state_name(facts->state)));
	else if (field->form == TEXT)
		put_text_cell(out, facts->texts[field->index]);
	else if (field->form == INTEGER)
		put_integer_cell(out, facts->numbers[field->index]);
	else if (field->form == TIME)
		put_time_cell(out, facts->numbers[field->index]);
	else
		put_fraction_cell(out, facts->numbers[field->index], MICROS);
	end_row(out);
}

/* A whole array has no cause of its own. */
static int put_cause(const struct node *node, struct buf *out, struct error *err)
{
	AUTO(evidence_release) struct evidence evidence = { { node->snapshot } };
	const struct job *job = node->data;
	AUTO_VERDICT v = { .is_brief = job->facts.state == STATE_COMPLETED ||
				       !state_is_finished(job->facts.state) };
	AUTO_BUF origin = { 0 };

	if (!job->group)
		TRY(job_explain_last(&evidence, job, &v, err));
	if (v.root.cause > CAUSE_RUNNING && v.root_clue)
		clue_add_origin(&origin, v.root_clue);
	put_text_row(out, "cause", slice_of(job->group ? "" : cause_name(v.root.cause)));
	put_text_row(out, "cause_host", v.root.host);
	put_text_row(out, "cause_line", buf_slice(&origin));
	return 0;
}

static void put_wait(struct buf *out, const struct job_facts *facts)
{
	const int64_t *n = facts->numbers;

	buf_adds(out, "wait_s\t");
	put_integer_cell(out, job_wait(attempt_ran(facts), n[JOB_SUBMIT], n[JOB_START]));
	end_row(out);
}

static int job_table_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct job *job = node->data;
	struct buf *out = rendering_text(rendering);

	buf_adds(out, "field\tvalue\nid\t");
	job_id_print(out, &job->id);
	buf_adds(out, "\nraw_id\t");
	put_integer_cell(out, job->raw_id ? (int64_t)job->raw_id : JOB_UNKNOWN);
	end_row(out);
	put_text_row(out, "cluster", job->cluster);
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		put_field(out, &fields[i], &job->facts);
	buf_adds(out, "attempts\t");

	size_t attempts = (job->whole ? job->whole : job)->attempts.len;

	put_integer_cell(out, attempts ? (int64_t)attempts : JOB_UNKNOWN);
	end_row(out);
	TRY(put_cause(node, out, err));
	put_text_row(out, "qos", job->facts.texts[JOB_QOS]);
	put_wait(out, &job->facts);
	for (size_t i = 0; i < COUNT_OF(requests); i++)
		put_field(out, &requests[i], &job->facts);
	return 0;
}

static int nodes_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(hostset_release) struct hostset nodes = { 0 };

	hostset_add_list(&nodes, ((const struct job *)node->data)->facts.texts[JOB_NODES]);
	for (uint32_t id = 0; id < intern_count(&nodes.names); id++) {
		escape_terminal(rendering_text(rendering), intern_text(&nodes.names, id));
		buf_addc(rendering_text(rendering), '\n');
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

static void put_stay_cells(struct buf *out, const struct job_facts *facts)
{
	put_time_cell(out, facts->numbers[JOB_START]);
	put_time_cell(out, facts->numbers[JOB_END]);
	put_text_cell(out, facts->texts[JOB_NODES]);
}

static int put_steps(const struct job *job, void *rendering, struct error *err)
{
	struct buf *out = rendering_text(rendering);

	vec_each(step, &job->steps) {
		put_text_cell(out, step->facts.texts[JOB_STEP]);
		put_text_cell(out, step->facts.texts[JOB_NAME]);
		put_text_cell(out, slice_of(state_name(step->facts.state)));
		put_integer_cell(out, step->facts.numbers[JOB_EXIT_CODE]);
		put_stay_cells(out, &step->facts);
		put_integer_cell(out, step->facts.numbers[JOB_SIGNAL]);
		put_integer_cell(out, job->whole ? job->only_attempt : step->attempt + 1);
		put_text_cell(out, slice_of(job->name));
		end_row(out);
		TRY(rendering_drain(rendering, err));
	}
	return 0;
}

static int steps_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct job *job = node->data;

	buf_adds(rendering_text(rendering),
		 "step\tname\tstate\texit_code\tstart\tend\tnodes\tsignal\tattempt\tjob\n");
	return job_each_part(node->snapshot, job, put_steps, rendering, err);
}

static int put_attempts(const struct job *job, void *rendering, struct error *err)
{
	struct buf *out = rendering_text(rendering);

	vec_each(attempt, &job->attempts) {
		put_integer_cell(out,
				 job->whole ? job->only_attempt : attempt - job->attempts.at + 1);
		put_text_cell(out, slice_of(state_name(attempt->state)));
		put_stay_cells(out, attempt);
		put_text_cell(out, slice_of(job->name));
		end_row(out);
	}
	return rendering_drain(rendering, err);
}

static int attempts_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct job *job = node->data;

	buf_adds(rendering_text(rendering), "attempt\tstate\tstart\tend\tnodes\tjob\n");
	return job_each_part(node->snapshot, job, put_attempts, rendering, err);
}

const struct node_type job_table_file = { NODE_FILE, .render = job_table_render };
const struct node_type job_nodes_file = { NODE_FILE, .render = nodes_render };
const struct node_type job_steps_file = { NODE_FILE, .render = steps_render };
const struct node_type job_attempts_file = { NODE_FILE, .render = attempts_render };

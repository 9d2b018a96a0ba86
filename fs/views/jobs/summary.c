/* A job's `summary`: its record, the cause and its efficiency, and then that of its lines. */
#include "fs/views/summary.h"

#include <inttypes.h>

#include "fs/views/jobs/counters.h"
#include "fs/views/jobs/why.h"
#include "fs/views/screen.h"
#include "fs/views/time_axis.h"
#include "jobs/group.h"
#include "jobs/why/phrases.h"

enum { LABEL_WIDTH = 10, FIELD_ROWS = 2 };

/* Writes the text after its label, unless there is none, and empties it. */
static void end_field(struct buf *out, const char *label, struct buf *text)
{
	size_t start = out->len;

	screen_wrap(out, buf_slice(text), LABEL_WIDTH, FIELD_ROWS);
	if (out->len >= start + LABEL_WIDTH)
		memcpy(out->at + start, label, slice_of(label).len);
	text->len = 0;
}

static void add_item(struct buf *text, const char *lead, struct slice value)
{
	if (!value.len)
		return;
	buf_printf(text, "%s%s", text->len ? ", " : "", lead);
	buf_add(text, value);
}

static void add_duration(struct buf *text, const char *lead, int64_t seconds)
{
	if (seconds >= 0)
		add_item(text, lead, slice_of(human_duration((uint64_t)seconds).text));
}

static void add_state(struct buf *text, const struct job *job)
{
	const int64_t *n = job->facts.numbers;

	if (job->group) {
		why_count_parts(text, job);
		return;
	}
	buf_adds(text, job->facts.state ? state_name(job->facts.state) : "unknown");
	if (n[JOB_SIGNAL] > 0)
		buf_printf(text, ", signal %" PRId64, n[JOB_SIGNAL]);
	else if (n[JOB_EXIT_CODE] != JOB_UNKNOWN && n[JOB_EXIT_CODE])
		buf_printf(text, ", exit code %" PRId64, n[JOB_EXIT_CODE]);
	if (job->attempts.len > 1)
		buf_printf(text, ", in attempt %zu", job->attempts.len);
}

static void add_times(struct buf *text, const struct job_facts *facts)
{
	const int64_t *n = facts->numbers;
	int64_t until = attempt_ran(facts) ? n[JOB_START] : n[JOB_END];

	if (attempt_ran(facts) && n[JOB_START] != JOB_UNKNOWN)
		add_item(text, "started ", slice_of(moment_label(n[JOB_START] / MICROS).text));
	else if (n[JOB_SUBMIT] != JOB_UNKNOWN)
		add_item(text, "submitted ", slice_of(moment_label(n[JOB_SUBMIT] / MICROS).text));
	if (n[JOB_SUBMIT] != JOB_UNKNOWN && until != JOB_UNKNOWN)
		add_duration(text, "waited ", until / MICROS - n[JOB_SUBMIT] / MICROS);
	if (attempt_ran(facts))
		add_duration(text, "ran ", n[JOB_ELAPSED]);
	add_duration(text, "limit ", n[JOB_TIME_LIMIT]);
}

static void add_record(struct buf *out, const struct job *job)
{
	const struct slice *texts = job->facts.texts;
	AUTO_BUF text = { 0 };

	add_item(&text, "", slice_of(job->name));
	if (job->whole)
		buf_printf(&text, ", attempt %u", job->only_attempt);
	add_item(&text, "named ", texts[JOB_NAME]);
	end_field(out, "Job", &text);
	add_item(&text, "", texts[JOB_USER]);
	add_item(&text, "account ", texts[JOB_ACCOUNT]);
	end_field(out, "User", &text);
	add_item(&text, "", texts[JOB_NODES]);
	add_item(&text, "partition ", texts[JOB_PARTITION]);
	add_item(&text, "cluster ", job->cluster);
	end_field(out, "Where", &text);
	add_times(&text, &job->facts);
	end_field(out, "When", &text);
	add_state(&text, job);
	end_field(out, "State", &text);
}

static int add_cause(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(evidence_release) struct evidence evidence = { { node->snapshot } };
	const struct job *job = node->data;
	AUTO_VERDICT v = { 0 };

	if (job->group)
		return 0;
	TRY(job_explain_last(&evidence, job, &v, err));

	struct slice notes = buf_slice(&v.notes);
	const char *label = v.words.len ? "Cause" : "Note";
	struct slice first;

	if (!v.words.len && slice_next(&notes, '\n', &first))
		buf_add(&v.words, first);
	end_field(rendering_text(rendering), label, &v.words);
	return 0;
}

/* A record that is not finished counts only the steps that are, so it gives no efficiency. */
static void add_efficiency(struct buf *out, const struct job *job)
{
	const int64_t *n = job->facts.numbers;
	double held = job->group ? job->group->core_seconds : core_seconds(&job->facts);
	double used = (double)n[JOB_CPU_TIME] / MICROS;
	AUTO_BUF text = { 0 };

	if (n[JOB_CPU_TIME] > 0 && held > 0 && state_is_finished(job->facts.state))
		buf_printf(&text, "%.1f%% efficient: %s used of %s allocated", 100 * used / held,
			   used < 1 ? "under 1 s" : human_duration((uint64_t)used).text,
			   human_duration((uint64_t)MIN(held, 1e18)).text);
	end_field(out, "CPU", &text);
	if (memory_efficiency(&job->facts) >= 0 && !job->group)
		buf_printf(&text, "%.1f%% of %s%s", 100 * memory_efficiency(&job->facts),
			   memory_label(n[JOB_MEMORY]).text, n[JOB_MAX_RSS] > 0 ? ": " : "");
	if (n[JOB_MAX_RSS] > 0)
		buf_printf(&text, "its largest task peaked at %s",
			   memory_label(n[JOB_MAX_RSS]).text);
	end_field(out, "Memory", &text);
}

static int add_counters(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO(job_headlines_release) struct job_headlines headlines = { 0 };

	TRY(job_headlines(node, &headlines, err));
	end_field(rendering_text(rendering), "Counters", &headlines.counters);
	end_field(rendering_text(rendering), "Derived", &headlines.derived);
	end_field(rendering_text(rendering), "Idle", &headlines.idle_gpus);
	end_field(rendering_text(rendering), "Slow node", &headlines.lagging_node);
	return 0;
}

/* The entries that this job has, and then those of any selection. */
static int add_names(const struct node *dir, struct buf *out, struct error *err)
{
	AUTO_FREE VEC(struct entry) entries = { 0 };

	for (const struct node_type *type = dir->type; type; type = type->base) {
		for (const struct entry *e = type->entries; e->name; e++) {
			int exists = entry_named(dir->type, slice_of(e->name)) == e;

			if (exists && type == dir->type &&
			    (!e->unlisted || e->type == &job_compare_dir))
				exists = entry_exists(e, dir, err);
			TRY(exists);
			if (exists)
				vec_push(&entries, *e);
		}
	}
	vec_push(&entries, (struct entry){ 0 });
	summary_add_names(entries.at, out);
	return 0;
}

static int summary_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct job *job = node->data;
	struct buf *out = rendering_text(rendering);
	AUTO_SUMMARY s = { 0 };

	add_record(out, job);
	TRY(add_cause(node, rendering, err));
	add_efficiency(out, job);
	TRY(add_counters(node, rendering, err));
	TRY(summary_count(&s, node, err));
	summary_add_totals(&s, out);
	summary_add_chart(&s, out);
	TRY(summary_add_leaders(&s, out, err));
	TRY(summary_add_examples(&s, out, err));
	return add_names(node->parent, out, err);
}

const struct node_type job_summary_file = { NODE_FILE, .render = summary_render };

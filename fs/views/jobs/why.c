/* `why`: how a job ended and the likely cause, on one screen. */
#include "fs/views/jobs/why.h"

#include <inttypes.h>

#include "base/calendar.h"
#include "fs/views/screen.h"
#include "fs/views/time_axis.h"
#include "jobs/group.h"
#include "jobs/why/array_node.h"
#include "jobs/why/untied_output.h"
#include "jobs/why/unusual.h"

enum {
	ROWS = 24,
	SENTENCE_ROWS = 2,
	NODES_WIDTH = 30,
	MOST_ATTEMPTS = 2,
	MOST_CAUSES = 5,
	ROOT_ROWS = 4,
	UNTIED_ROWS = 7,
};

struct sheet {
	struct buf *out;
	struct evidence evidence;
	struct buf sentence;
	size_t rows; /* the most that the screen may have by the end of this section */
};

static void sheet_release(struct sheet *s)
{
	evidence_release(&s->evidence);
	buf_release(&s->sentence);
}

static bool has_room(const struct sheet *s, size_t rows)
{
	for (size_t i = 0; i < s->out->len; i++)
		rows += s->out->at[i] == '\n';
	return rows <= s->rows;
}

static void end_sentence(struct sheet *s, size_t indent)
{
	screen_wrap_within(s->out, buf_slice(&s->sentence), indent, SENTENCE_ROWS, WHY_WIDTH);
	s->sentence.len = 0;
}

/* The line that shows the cause gets as many rows as there is room for, and other errors two. */
static void add_quotes(struct sheet *s, const struct clues *clues, const struct clue *root,
		       size_t most, size_t indent)
{
	for (size_t i = 0; i < MIN(clues->len, most); i++) {
		const struct clue *clue = clues->at[i];
		size_t before = s->out->len;
		size_t rows = 1;

		if (clue->origin != FROM_RECORD && clue == root)
			rows = ROOT_ROWS;
		else if (clue->origin == FROM_OUTPUT)
			rows = 2;
		for (; rows && s->out->len == before; rows--) {
			why_quote(s->out, clue, indent, rows);
			if (!has_room(s, 0))
				s->out->len = before;
		}
	}
}

static void add_moment(struct buf *out, const char *lead, int64_t time)
{
	if (time != JOB_UNKNOWN)
		buf_printf(out, "%s%s", lead, moment_label(floor_div(time, MICROS)).text);
}

static void add_nodes(struct buf *out, const struct job_facts *facts)
{
	struct slice nodes = facts->texts[JOB_NODES];

	if (nodes.len > NODES_WIDTH && facts->numbers[JOB_NODE_COUNT] > 1)
		buf_printf(out, " on %" PRId64 " nodes", facts->numbers[JOB_NODE_COUNT]);
	else if (nodes.len)
		buf_printf(out, " on %.*s", FMT(nodes));
}

static void add_run(struct buf *out, const struct job_facts *facts)
{
	if (attempt_ran(facts) && facts->numbers[JOB_ELAPSED] >= 0)
		buf_printf(out, ", after %s",
			   human_duration((uint64_t)facts->numbers[JOB_ELAPSED]).text);
	add_nodes(out, facts);
}

static void add_outcome(struct sheet *s, const struct job *job)
{
	const struct job_facts *facts = &job->facts;
	struct buf *out = &s->sentence;

	if (job->whole)
		buf_printf(out, "Attempt %u of job %s", job->only_attempt, job->name);
	else
		buf_printf(out, "Job %s", job->name);
	if (!facts->state) {
		buf_adds(out, facts->texts[JOB_USER].len || facts->texts[JOB_NAME].len ||
					      attempt_ran(facts)
				      ? " has no known state"
				      : " is known only by its id");
		buf_adds(out, ": no record or log line says how it ended");
	} else if (state_is_finished(facts->state)) {
		buf_printf(out, " ended as %s", state_name(facts->state));
		add_moment(out, " at ", facts->numbers[JOB_END]);
		add_run(out, facts);
	} else {
		buf_printf(out, " was %s", state_name(facts->state));
		add_nodes(out, facts);
		buf_adds(out, " when last heard of");
		if (facts->state == STATE_PENDING)
			add_moment(out, "; it was submitted at ", facts->numbers[JOB_SUBMIT]);
		else
			add_moment(out, "; it started at ", facts->numbers[JOB_START]);
	}
	buf_addc(out, '.');
	end_sentence(s, 0);
}

static void add_cause(struct sheet *s, const struct job *job, const struct verdict *v)
{
	struct slice notes = buf_slice(&v->notes);

	if (v->words.len)
		buf_printf(&s->sentence, "Cause: %.*s.", FMT(buf_slice(&v->words)));
	else if (job->facts.state == STATE_COMPLETED && job->facts.numbers[JOB_EXIT_CODE] == 0)
		buf_adds(&s->sentence, "It finished normally, with exit code 0.");
	end_sentence(s, 0);
	for (struct slice sentence; slice_next(&notes, '\n', &sentence);) {
		buf_add(&s->sentence, sentence);
		end_sentence(s, 0);
	}
	if (v->advice)
		buf_printf(&s->sentence, "Try %s.", v->advice);
	end_sentence(s, 0);
}

/* Ends the sentence, and adds the cause and its best quotes. */
static void add_item(struct sheet *s, const struct verdict *v, size_t quotes)
{
	buf_addc(&s->sentence, '.');
	end_sentence(s, 2);
	if (v->words.len)
		buf_printf(&s->sentence, "Cause: %.*s.", FMT(buf_slice(&v->words)));
	end_sentence(s, 4);
	if (quotes == 1 && v->root_clue)
		add_quotes(s, &(struct clues){ (struct clue *[]){ v->root_clue }, 1 }, NULL, 1, 4);
	else
		add_quotes(s, &v->cited, NULL, quotes, 4);
}

static int add_attempts(struct sheet *s, const struct job *job, struct error *err)
{
	size_t earlier = job->attempts.len - 1;
	size_t shown = MIN(earlier, MOST_ATTEMPTS);

	buf_adds(s->out, "\nEarlier attempts, after which it was requeued");
	if (shown < earlier)
		buf_printf(s->out, " (the last %zu of %zu; see attempt/N/why)", shown, earlier);
	buf_adds(s->out, ":\n");
	for (size_t i = earlier - shown; i < earlier; i++) {
		const struct job_facts *attempt = &job->attempts.at[i];
		AUTO_VERDICT v = { 0 };

		TRY(job_explain(&s->evidence, job, (uint32_t)i, &v, err));
		buf_printf(&s->sentence, "Attempt %zu ended", i + 1);
		if (state_is_finished(attempt->state))
			buf_printf(&s->sentence, " as %s", state_name(attempt->state));
		add_run(&s->sentence, attempt);
		add_item(s, &v, shown > 1 ? 1 : 2);
		if (v.coincided.len && has_room(s, SENTENCE_ROWS + (i + 1 < earlier ? 4 : 0))) {
			buf_printf(&s->sentence,
				   "Perhaps by coincidence, %.*s; see attempt/%zu/why.",
				   FMT(v.coincided.at[0].what), i + 1);
			end_sentence(s, 4);
		}
	}
	return 0;
}

static void add_coincidences(struct sheet *s, const struct verdict *v)
{
	size_t shown = 0;

	buf_adds(s->out, "\nAlso on its nodes while it ran, which may be coincidence:\n");
	for (; shown < v->coincided.len && (!shown || has_room(s, 4)); shown++) {
		const struct coincidence *c = &v->coincided.at[shown];

		buf_adds(s->out, "  ");
		screen_fit(s->out, c->what, WHY_WIDTH - 2);
		screen_end_row(s->out);
		why_quote(s->out, c->clue, 4, 1);
	}
	if (shown < v->coincided.len)
		buf_printf(s->out, "  and %zu more; see on-nodes/\n", v->coincided.len - shown);
}

static void add_unusual(struct sheet *s, struct unusual *unusual)
{
	buf_adds(s->out, "\nOn its nodes while it ran, these lines are merely unusual, and may be "
			 "unrelated:\n");
	add_quotes(s, &(struct clues){ unusual->clues, unusual->count }, NULL, SIZE_MAX, 2);
}

static void add_tally(struct buf *out, const struct shared_node *node)
{
	buf_printf(out, "%s of %s failed on %.*s, ", human_count(node->failed).text,
		   human_count(node->tasks).text, FMT(node->name));
	buf_printf(out, "and %s of %s elsewhere.", human_count(node->failed_elsewhere).text,
		   human_count(node->tasks_elsewhere).text);
}

/* For a task that failed: whether its node is what the array's failures share. */
static int note_array(const struct snapshot *snapshot, const struct job *job, struct verdict *v,
		      struct error *err)
{
	struct slice node = task_node(job, v->root);
	AUTO_DROP struct array_node *found = NULL;

	if (job->id.kind != PART_TASK || job->whole || !state_is_finished(job->facts.state) ||
	    v->root.cause == CAUSE_NONE || !node.len)
		return 0;
	TRY(array_node_find(snapshot, job, node, &found, err));
	if (!found)
		return 0;
	if (found->is_too_large) {
		buf_printf(&v->notes,
			   "For what its array's failures share, see by-job/%" PRIu64 "/why.",
			   job->id.number);
	} else {
		buf_adds(&v->notes, "Its array's failures share this node: ");
		add_tally(&v->notes, &found->node);
	}
	buf_addc(&v->notes, '\n');
	return 0;
}

static void add_untied(struct sheet *s, const struct job *job, const struct untied_output *file)
{
	buf_addc(s->out, '\n');
	buf_printf(&s->sentence, "%.*s may be its output, though no record says so.",
		   FMT(file->source));
	if (file->root && cause_words(file->cause))
		buf_printf(&s->sentence, " Going by that, %s:", cause_words(file->cause));
	end_sentence(s, 0);
	if (file->root)
		why_quote(s->out, file->root, 2, 1);
	buf_adds(&s->sentence, "To tie it to the job, run `tallyfs rebuild STORE --source ");
	source_add_as_word(&s->sentence, file->source);
	buf_printf(&s->sentence, " --job %s`.", job->name);
	end_sentence(s, 0);
}

static int add_single(struct sheet *s, const struct job *job, struct error *err)
{
	size_t earlier = MIN(MAX(job->attempts.len, 1) - 1, MOST_ATTEMPTS);
	AUTO_VERDICT v = { 0 };
	struct unusual unusual = { 0 };
	struct untied_output untied = { 0 };

	TRY(job_explain_last(&s->evidence, job, &v, err));
	TRY(note_array(s->evidence.scan.snapshot, job, &v, err));
	if (v.unexplained || v.root.cause == CAUSE_UNKNOWN)
		TRY(untied_output_find(&s->evidence, job, &untied, err));
	/* Such a line may be about any user. */
	if (v.unexplained && !v.coincided.len && !store_is_shared(s->evidence.scan.snapshot->store))
		TRY(evidence_unusual(&s->evidence, job, &unusual, err));

	/* Each section leaves the least that the later ones need. */
	size_t last_rows = v.coincided.len || unusual.count ? 6 : 0;

	add_outcome(s, job);
	add_cause(s, job, &v);
	s->rows = ROWS - last_rows - (earlier ? 2 + 4 * earlier : 0);
	if (v.cited.len) {
		buf_adds(s->out, "\nEvidence:\n");
		add_quotes(s, &v.cited, v.root_clue, SIZE_MAX, 2);
	}
	if (untied.source.len && has_room(s, UNTIED_ROWS))
		add_untied(s, job, &untied);
	s->rows = ROWS - last_rows - (earlier > 1 ? 1 : 0);
	if (earlier)
		TRY(add_attempts(s, job, err));
	s->rows = ROWS;
	if (v.coincided.len)
		add_coincidences(s, &v);
	if (unusual.count)
		add_unusual(s, &unusual);
	return 0;
}

void why_count_parts(struct buf *out, const struct job *job)
{
	const uint64_t *counts = job->group->tasks;
	const char *separator = ": ";
	uint64_t total = 0;

	for (enum job_state state = 0; state < STATE_COUNT; state++)
		total += counts[state];
	buf_printf(out, "%s %s%s", human_count(total).text,
		   job->group->heterogeneous ? "component" : "task", plural(total));
	for (enum job_state state = 0; state < STATE_COUNT; state++) {
		if (!counts[state])
			continue;
		buf_printf(out, "%s%s %s", separator, human_count(counts[state]).text,
			   state ? state_name(state) : "of unknown state");
		separator = ", ";
	}
}

static void add_shared_node(struct sheet *s, const struct task_causes *all)
{
	struct shared_node node;

	if (!task_causes_share_node(all, &node))
		return;
	buf_adds(&s->sentence, "The failures share a node: ");
	add_tally(&s->sentence, &node);
	end_sentence(s, 0);
}

static int add_group(struct sheet *s, const struct cause_group *group, const char *noun,
		     size_t quotes, struct error *err)
{
	const struct job *first = group->first;
	AUTO_VERDICT v = { 0 };

	TRY(job_explain_last(&s->evidence, first, &v, err));
	buf_printf(&s->sentence, "%s, %s %s%s%s %s ended as %s", cause_name(group->cause),
		   human_count(group->count).text, noun, plural(group->count),
		   group->count > 1 ? ". The first:" : ":", first->name,
		   state_name(first->facts.state));
	add_run(&s->sentence, &first->facts);
	add_item(s, &v, quotes);
	return 0;
}

static int add_parts(struct sheet *s, const struct job *job, struct error *err)
{
	AUTO(task_causes_release) struct task_causes all = { 0 };
	size_t shown = 0;

	TRY(task_causes_find(s->evidence.scan.snapshot, job, &all, err));
	buf_printf(&s->sentence, "Job %s is %s of ", job->name,
		   job->group->heterogeneous ? "a heterogeneous job" : "an array");
	why_count_parts(&s->sentence, job);
	buf_addc(&s->sentence, '.');
	end_sentence(s, 0);
	if (all.first_requeued)
		buf_printf(&s->sentence, "%s of them had to be requeued; see by-job/%s/why.",
			   human_count(all.requeued).text, all.first_requeued->name);
	end_sentence(s, 0);
	add_shared_node(s, &all);
	s->rows = ROWS;
	buf_adds(s->out, all.causes ? "\nThose that went wrong, by cause:\n" : "");
	for (; shown < MIN(all.causes, MOST_CAUSES) && has_room(s, 2 * SENTENCE_ROWS + 2);
	     shown++) {
		s->rows = ROWS - SENTENCE_ROWS - (MIN(all.causes, MOST_CAUSES) - shown - 1) * 3;
		TRY(add_group(s, &all.groups[shown],
			      job->group->heterogeneous ? "component" : "task",
			      all.causes > 2 ? 1 : 3, err));
		s->rows = ROWS;
	}
	for (size_t i = shown; i < all.causes; i++)
		buf_printf(&s->sentence, "%s %s %s", i == shown ? "and" : ",",
			   human_count(all.groups[i].count).text, cause_name(all.groups[i].cause));
	end_sentence(s, 2);
	return 0;
}

static int why_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	const struct job *job = node->data;
	AUTO(sheet_release)
	struct sheet s = { rendering_text(rendering), { { node->snapshot } } };

	return job->group ? add_parts(&s, job, err) : add_single(&s, job, err);
}

const struct node_type job_why_file = { NODE_FILE, .render = why_render };

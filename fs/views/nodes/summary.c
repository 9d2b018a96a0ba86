/* The `summary` of nodes/, and the rows with which that of a host starts. */
#include "fs/views/summary.h"

#include <math.h>

#include "base/escape.h"
#include "base/hostlist.h"
#include "fs/views/nodes/nodes.h"
#include "fs/views/nodes/overview.h"
#include "fs/views/screen.h"

enum { LABEL_WIDTH = 10, NAME_WIDTH = 12, MOST_ROWS = 6, PATH_ROWS = 2 };

/* Writes the text beside its label, and empties it. */
static void add_labelled(struct buf *out, const char *label, struct buf *text)
{
	size_t start = out->len;

	if (!text->len)
		return;
	screen_wrap(out, buf_slice(text), LABEL_WIDTH, 3);
	memcpy(out->at + start, label, strlen(label));
	text->len = 0;
}

static void add_states(struct buf *text, const struct node_survey *survey,
		       const struct nodes_overview *all)
{
	static const char *const words[] = { "of unknown state", "up", "drained", "down" };
	const char *separator = ": ";

	buf_adds(text, human_count(survey->nodes.len).text);
	for (size_t i = 1; i <= COUNT_OF(words); i++) {
		size_t state = i % COUNT_OF(words);

		if (!all->in_state[state])
			continue;
		buf_printf(text, "%s%s %s", separator, human_count(all->in_state[state]).text,
			   words[state]);
		separator = ", ";
	}
}

static void add_outages(struct buf *text, size_t count, int64_t seconds, int64_t jobs_killed,
			double availability)
{
	buf_adds(text, count ? human_count(count).text : "none");
	if (count)
		buf_printf(text, ", of %s%s", human_duration((uint64_t)seconds).text,
			   count > 1 ? " in all" : "");
	if (jobs_killed > 0)
		buf_printf(text, ", which killed %s job%s", human_count((uint64_t)jobs_killed).text,
			   plural((uint64_t)jobs_killed));
	if (count && !isnan(availability))
		buf_printf(text, "; %s available", availability_label(availability).text);
}

static void add_faults(struct buf *text, const struct node_survey *survey)
{
	uint64_t events[FAULT_KINDS] = { 0 };

	vec_each(row, &survey->faults)
		events[row->fault.kind] += row->events;
	for (enum fault_kind kind = 0; kind < FAULT_KINDS; kind++)
		if (events[kind])
			buf_printf(text, "%s%s %s", text->len ? ", " : "", fault_kind_name(kind),
				   human_count(events[kind]).text);
}

static void add_totals(struct buf *out, const struct node_survey *survey,
		       const struct nodes_overview *all)
{
	AUTO_BUF text = { 0 };

	add_states(&text, survey, all);
	add_labelled(out, "Nodes", &text);
	if (survey->period.first != TIME_NONE) {
		AUTO_FREE char *period =
			period_label(survey->period.first / MICROS, survey->period.last / MICROS);

		buf_adds(&text, period);
		add_labelled(out, "Time", &text);
	}
	if (all->has_outages)
		add_outages(&text, survey->outages.len, all->down_seconds, all->jobs_killed,
			    all->availability);
	else
		buf_adds(&text, "not known without the log of slurmctld or `sacctmgr show event`");
	add_labelled(out, "Outages", &text);
	add_faults(&text, survey);
	add_labelled(out, "Faults", &text);
}

static void add_state(struct buf *text, const struct surveyed_node *node)
{
	buf_adds(text, node->state ? service_state_name(node->state) : "state not known");
	if (node->since != TIME_NONE)
		buf_printf(text, " since %.19s", moment_label(node->since / MICROS).text);
	if (node->reason.len) {
		buf_adds(text, ": ");
		buf_add(text, node->reason);
	}
}

/* A long name has a row to itself. */
static void add_named(struct buf *out, struct slice name, struct buf *text)
{
	AUTO_BUF rows = { 0 };

	buf_adds(out, "  ");

	size_t columns = 2 + screen_fit(out, name, SCREEN_WIDTH - 2);

	screen_wrap(&rows, buf_slice(text), NAME_WIDTH, 2);
	buf_adds(out, columns < NAME_WIDTH ? "" : "\n");
	buf_add(out, slice_from(buf_slice(&rows), columns < NAME_WIDTH ? columns : 0));
	text->len = 0;
}

static void add_rest(struct buf *out, size_t count)
{
	if (count)
		buf_printf(out, "  and %s more in table.tsv\n", human_count(count).text);
}

static void add_out_now(struct buf *out, const struct node_choice *nodes)
{
	AUTO_BUF text = { 0 };
	size_t done = 0;

	if (nodes->len)
		buf_adds(out, "\nOut of service\n");
	for (int row = 0; row < MOST_ROWS && done < nodes->len; row++) {
		AUTO_BUF list = { 0 };
		size_t count = nodes_out_together(nodes, done, &list);

		add_state(&text, nodes->at[done]);
		add_named(out, buf_slice(&list), &text);
		done += count;
	}
	add_rest(out, nodes->len - done);
}

static void add_troubled(struct buf *out, const struct node_choice *nodes)
{
	AUTO_BUF text = { 0 };
	size_t shown = MIN(nodes->len, MOST_ROWS);

	if (shown)
		buf_adds(out, "\nLook at these first\n");
	for (size_t i = 0; i < shown; i++) {
		node_trouble_describe(&text, nodes->at[i]);
		add_named(out, nodes->at[i]->name, &text);
	}
	add_rest(out, nodes->len - shown);
}

static int summary_render(const struct node *file, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct node_survey *survey = NULL;
	struct buf *out = rendering_text(rendering);

	TRY(directory_survey(file->parent, &survey, err));

	AUTO_NODES_OVERVIEW all = nodes_overview_of(survey);
	uint64_t untrusted = survey->history->seen.untrusted;

	screen_wrap(out, slice_of(file->parent->path), 0, PATH_ROWS);
	buf_addc(out, '\n');
	if (survey->nodes.len || all.faults)
		add_totals(out, survey, &all);
	else
		buf_adds(out, "No node is known.\n");
	add_out_now(out, &all.out);
	add_troubled(out, &all.troubled);
	if (untrusted)
		buf_printf(out,
			   "\nLeft out: %s report%s of nodes in ordinary users' files (see ingest "
			   "--trust).\n",
			   human_count(untrusted).text, plural(untrusted));
	summary_add_choices(&nodes_dir, out);
	return 0;
}

const struct node_type nodes_summary_type = { NODE_FILE, .render = summary_render };

static void add_row(struct buf *out, const struct node_survey *survey,
		    const struct surveyed_node *node)
{
	AUTO_BUF text = { 0 };

	buf_addc(out, '\n');
	if (node->state)
		add_state(&text, node);
	add_labelled(out, "Node", &text);
	buf_add(&text, node->suspect);
	add_labelled(out, "Suspect", &text);
	if (node->has_outages)
		add_outages(&text, node->outage_count, node->down_seconds, node->jobs_killed,
			    node->availability);
	add_labelled(out, "Outages", &text);
	if (node->jobs != NODE_UNKNOWN)
		buf_printf(&text, "%s, of which %s failed", human_count((uint64_t)node->jobs).text,
			   human_count((uint64_t)node->failed).text);
	add_labelled(out, "Jobs", &text);
	add_faults(&text, survey);
	add_labelled(out, "Faults", &text);
}

int summary_add_node(const struct node *dir, struct buf *out, struct error *err)
{
	struct slice name = slice_of(dir->path);

	if (!slice_skip(&name, S("by-host/")) || slice_has(name, '/'))
		return 0;

	AUTO_DROP struct filter *filter = filter_new(NULL, SUBJECT_HOST, false);
	AUTO_DROP struct node_survey *survey = NULL;
	AUTO_BUF host = { 0 };

	unescape_name(&host, name);
	intern(&filter->texts, host_short_name(buf_slice(&host)));
	TRY(node_survey_of(dir->snapshot, filter, dir->path, &survey, err));
	if (survey->nodes.len)
		add_row(out, survey, survey->nodes.at);
	return 0;
}

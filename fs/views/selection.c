#include "fs/views/selection.h"

#include "db/snapshot/cached.h"
#include "fs/views/breakdown.h"
#include "fs/views/changes.h"
#include "fs/views/fields.h"
#include "fs/views/job_sets/jobs.h"
#include "fs/views/jobs/listing.h"
#include "fs/views/keys/key.h"
#include "fs/views/pieces.h"

static const struct entry selection_files[] = {
	{ "lines", "the lines as they were written, in order of arrival", &lines_type,
	  .access = ACCESS_LINES },
	{ "count", "how many there are", &count_type, .access = ACCESS_LINES },
	{ "timeline", "time, host, level, source:line and text, in time order", &timeline_type,
	  .access = ACCESS_LINES },
	{ "summary", "one screen: span, levels, a histogram, top hosts, sources and templates",
	  &summary_type, .access = ACCESS_LINES },
	{ "events", "the rows of timeline in order of arrival, for tail -f", &events_type,
	  .unlisted = true, .access = ACCESS_LINES },
	{ "events.jsonl", "the same as JSON objects", &events_json_type, .unlisted = true,
	  .access = ACCESS_LINES },
	{ "hosts.tsv", "lines, first and last time of each host", &breakdown_type, .unlisted = true,
	  .row = &host_breakdown, .access = ACCESS_LINES },
	{ "levels.tsv", "of each level", &breakdown_type, .unlisted = true, .row = &level_breakdown,
	  .access = ACCESS_LINES },
	{ "days.tsv", "of each day", &breakdown_type, .unlisted = true, .row = &day_breakdown,
	  .access = ACCESS_LINES },
	{ "sources.tsv", "of each source", &breakdown_type, .unlisted = true,
	  .row = &source_breakdown, .access = ACCESS_LINES },
	{ "templates.tsv", "of each kind of message, most frequent first", &breakdown_type,
	  .unlisted = true, .row = &template_breakdown, .access = ACCESS_LINES },
	{ "tokens.tsv", "the lines with each word, most frequent first", &token_counts_type,
	  .unlisted = true, .access = ACCESS_LINES },
	{ "fields.tsv", "the lines with each field, most frequent first", &field_names_type,
	  .unlisted = true, .access = ACCESS_LINES },
	{ "per", "tables by a field, or by host, level, source, day or hour", &per_type,
	  .unlisted = true, .access = ACCESS_LINES },
	{ "jobs", "the set of the jobs that the lines name, as jobs/ in the root", &job_set_dir,
	  .unlisted = true, .access = ACCESS_JOINS },
	{ "jobs.tsv", "the jobs that the lines name", &jobs_named_file, .unlisted = true,
	  .access = ACCESS_JOINS },
	{ "jobs-running.tsv", "the jobs that were running on a line's host at its time",
	  &jobs_running_file, .unlisted = true },
	{ "histogram.svg", "lines over time, by level", &histogram_type, .unlisted = true,
	  .access = ACCESS_LINES },
	{ "pieces", "the WordPieces of each line", &pieces_type, .unlisted = true,
	  .access = ACCESS_LINES },
	{ "scores", "how suspect each line is: severity, then surprise", &scores_type,
	  .unlisted = true, .access = ACCESS_LINES },
	{ "anomalies.tsv", "the templates, most suspect first", &anomalies_type, .unlisted = true,
	  .access = ACCESS_LINES },
	{ "changes.tsv",
	  "the templates that are new, or more or less common than in the week before",
	  &changes_type, .unlisted = true },
	{ 0 },
};

const struct node_type selection_type = {
	.kind = NODE_DIR,
	.entries = selection_files,
	.lookup = keys_lookup,
};

int node_selection(const struct node *node, struct selection **out, struct error *err)
{
	while (node->parent && node->parent->query == node->query)
		node = node->parent;

	AUTO_CACHED place = cached_at(node->snapshot->store, CACHED_SELECTION, "%s", node->path);
	AUTO_DROP struct selection *known = cached_get(&place);

	if (known && known->snapshot == node->snapshot) {
		*out = TAKE(known);
		return 0;
	}
	TRY(selection_run(node->query, node->snapshot, known, out, err));
	cached_put(&place, *out, selection_cost(*out));
	return 0;
}

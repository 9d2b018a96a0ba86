#include "fs/views/nodes/nodes.h"

#include "base/zone.h"
#include "fs/views/keys/key.h"

int directory_survey(const struct node *dir, struct node_survey **out, struct error *err)
{
	return node_survey_of(dir->snapshot, dir->filter, dir->filter ? dir->path : "", out, err);
}

static int list_days(const struct node_survey *survey, struct rendering *rendering,
		     struct error *err)
{
	struct civil listed = { 0 };

	if (survey->period.first == TIME_NONE)
		return 0;
	/* A day starts on a quarter of an hour in every zone. */
	for (int64_t second = survey->period.first / MICROS / ZONE_STEP * ZONE_STEP;
	     second <= survey->period.last / MICROS; second += ZONE_STEP) {
		struct civil day = zone_civil(second);
		struct interval step = { second * MICROS, (second + ZONE_STEP) * MICROS - 1 };

		if ((day.day == listed.day && day.month == listed.month &&
		     day.year == listed.year) ||
		    !intervals_meet(&survey->times, step))
			continue;

		AUTO_FREE char *name = xprintf("%04d-%02d-%02d", day.year, day.month, day.day);

		TRY(rendering_list(rendering, NODE_DIR, slice_of(name), err));
		listed = day;
	}
	return 0;
}

static int list_values(const struct node *dir, enum subject subject, struct rendering *rendering,
		       struct error *err)
{
	AUTO_DROP struct node_survey *survey = NULL;

	TRY(directory_survey(dir->parent, &survey, err));
	if (subject == SUBJECT_TIME)
		return list_days(survey, rendering, err);
	vec_each(node, &survey->nodes)
		TRY(rendering_list(rendering, NODE_DIR, node->name, err));
	return 0;
}

static bool names_any(const struct filter *step, const struct interner *names)
{
	for (uint32_t i = 0; i < intern_count(names); i++)
		if (filter_names(step, intern_text(names, i)))
			return true;
	return false;
}

/* The hosts of lines are at hand. Only a node that has none needs the survey. */
static int knows_node(const struct node *dir, const struct filter *step, struct error *err)
{
	AUTO_DROP struct node_survey *survey = NULL;

	if (names_any(step, &dir->snapshot->hosts->names))
		return 1;
	TRY(node_survey_of(dir->snapshot, NULL, "", &survey, err));
	return names_any(step, &survey->names);
}

static const struct chooser node_chooser = { CHOOSES_NODES, &nodes_dir, list_values, knows_node };

static const struct entry nodes_entries[] = {
	{ "summary", "what is out now and why, and the nodes to look at first",
	  &nodes_summary_type },
	{ "table.tsv", "each node's state, outages, jobs and faults", &nodes_table_type },
	{ "outages.tsv", "when each was down or drained, and why", &outages_type },
	{ "faults.tsv", "Xids, ECC errors, lost links and so on, by node", &faults_type },
	{ "timeline.svg", "nodes against time: outages, faults and failed jobs",
	  &nodes_timeline_type, .unlisted = true },
	{ 0 },
};

const struct node_type nodes_dir = {
	.kind = NODE_DIR,
	.entries = nodes_entries,
	.lookup = keys_lookup,
	.chooser = &node_chooser,
};

#include "fs/views/root.h"

#include "fs/views/job_sets/jobs.h"
#include "fs/views/keys/key.h"
#include "fs/views/metrics/metrics.h"
#include "fs/views/nodes/nodes.h"
#include "fs/views/pieces.h"
#include "fs/views/search/search.h"

static const struct entry root_entries[] = {
	{ "README", "this text", &readme_type },
	{ "status", "what the store holds, source by source", &status_type },
	{ "all", "the selection of every line", &selection_type },
	{ "jobs", "the set of all jobs", &job_set_dir, .passable = true },
	{ "nodes", "their outages and faults, and those that fail jobs", &nodes_dir },
	{ "metrics", "hardware counters and other measurements", &metrics_dir },
	{ "search", "ranked search", &search_dir },
	{ "vocab.txt", "the WordPiece vocabulary, once learn has run", &vocabulary_type,
	  .enter = enter_if_learned },
	{ 0 },
};

static int list_keys(const struct node *root, struct rendering *rendering, struct error *err)
{
	for (const struct key *const *key = keys; *key; key++) {
		AUTO_FREE char *name = xprintf("by-%s", (*key)->name);
		int status = (*key)->exists ? (*key)->exists(root, err) : 0;

		if (status == -ENOENT)
			continue;
		TRY(status);
		if ((*key)->listed)
			TRY(rendering_list(rendering, NODE_DIR, slice_of(name), err));
	}
	return 0;
}

const struct node_type root_type = {
	.kind = NODE_DIR,
	.entries = root_entries,
	.lookup = keys_lookup,
	.render = list_keys,
};

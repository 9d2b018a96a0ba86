#include "base/escape.h"
#include "fs/views/breakdown.h"
#include "fs/views/keys/key.h"

static int source_parse(const struct node *dir, struct slice value, struct query **out,
			struct error *err)
{
	AUTO_BUF name = { 0 };

	unescape_name(&name, value);
	return query_source(dir->snapshot, buf_slice(&name), out, err);
}

/* With nothing to narrow it, the listing has the empty sources too. */
static int source_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO_SOURCE source = { 0 };

	if (dir->query)
		return breakdown_list(&source_breakdown, dir, rendering, err);
	for (uint32_t id = 0; id < dir->snapshot->source_count; id++) {
		TRY(source_get(dir->snapshot, id, &source, err));
		if (source_is_listed(&source))
			TRY(rendering_list(rendering, NODE_DIR, slice_of(source.name), err));
	}
	return 0;
}

const struct key source_key = {
	.name = "source",
	.example = "kern.log",
	.summary = "one file through all its rotations",
	.listed = true,
	.access = ACCESS_LINES,
	.parse = source_parse,
	.list = source_list,
};

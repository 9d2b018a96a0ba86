#include "base/escape.h"
#include "fs/views/breakdown.h"
#include "fs/views/keys/key.h"
#include "query/template_query.h"

static int template_parse(const struct node *dir, struct slice value, struct query **out,
			  struct error *err)
{
	AUTO_BUF name = { 0 };
	uint64_t id;

	unescape_name(&name, value);
	if (!slice_to_u64(buf_slice(&name), &id) || !id || id > dir->snapshot->template_count)
		return error_set(err, ENOENT, "no template has the id \"%.*s\"; see templates.tsv",
				 FMT(value));
	*out = query_template((uint32_t)id);
	return 0;
}

static int template_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	return breakdown_list(&template_breakdown, dir, rendering, err);
}

const struct key template_key = {
	.name = "template",
	.example = "12",
	.summary = "one kind of message, by its id in templates.tsv",
	.listed = true,
	.access = ACCESS_LINES,
	.parse = template_parse,
	.list = template_list,
};

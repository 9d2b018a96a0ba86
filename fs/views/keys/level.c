#include "base/escape.h"
#include "fs/views/breakdown.h"
#include "fs/views/keys/key.h"
#include "fs/views/keys/range.h"
#include "query/level_query.h"

/* An empty name, which is the open end of a range, leaves *level as it is. */
static bool read_level(struct slice name, enum level *level)
{
	for (enum level each = LEVEL_UNKNOWN; each <= LEVEL_FATAL; each++) {
		if (slice_eq_nocase(name, slice_of(level_name(each)))) {
			*level = each;
			return true;
		}
	}
	return !name.len;
}

static int level_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		       struct error *err)
{
	AUTO_BUF text = { 0 };
	enum level least = LEVEL_DEBUG;
	enum level most = LEVEL_FATAL;
	struct slice low;
	struct slice high;

	unescape_name(&text, value);

	bool range = range_split(buf_slice(&text), &low, &high);

	if (!read_level(low, &least) || !read_level(high, &most) || least > most ||
	    (range && least == LEVEL_UNKNOWN))
		return error_set(err, EINVAL,
				 "\"%.*s\" is not a level or a rising range such as error..; the "
				 "levels are debug, info, warning, error and fatal, and unknown, "
				 "which is in no range",
				 FMT(value));
	*out = query_levels(least, most);
	return 0;
}

static int level_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	return breakdown_list(&level_breakdown, dir, rendering, err);
}

const struct key level_key = {
	.name = "level",
	.example = "error..",
	.summary = "debug, info, warning, error, fatal or unknown; error.. is error or worse",
	.listed = true,
	.open_ranges = true,
	.access = ACCESS_LINES,
	.parse = level_parse,
	.list = level_list,
};

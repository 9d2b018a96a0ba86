#include "base/escape.h"
#include "fs/views/keys/key.h"
#include "fs/views/keys/range.h"
#include "query/line_query.h"

static int line_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		      struct error *err)
{
	AUTO_BUF text = { 0 };
	uint64_t first = 1;
	uint64_t last = UINT64_MAX;
	struct slice low;
	struct slice high;

	unescape_name(&text, value);
	range_split(buf_slice(&text), &low, &high);
	if ((low.len && !slice_to_u64(low, &first)) || (high.len && !slice_to_u64(high, &last)) ||
	    !first || first > last)
		return error_set(err, EINVAL,
				 "\"%.*s\" is not a line number, from 1, or a rising range such as "
				 "110..130",
				 FMT(value));
	*out = query_line_numbers(first, last);
	return 0;
}

const struct key line_key = {
	.name = "line",
	.example = "110..130",
	.summary = "line numbers within a source",
	.open_ranges = true,
	.access = ACCESS_LINES,
	.parse = line_parse,
};

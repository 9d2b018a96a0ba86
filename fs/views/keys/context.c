#include "base/escape.h"
#include "fs/views/keys/key.h"
#include "query/text.h"

static int context_parse(const struct node *dir, struct slice value, struct query **out,
			 struct error *err)
{
	AUTO_BUF text = { 0 };
	uint64_t distance;

	unescape_name(&text, value);
	if (!slice_to_u64(buf_slice(&text), &distance))
		return error_set(err, EINVAL,
				 "context takes a number of lines, as in context/3, not \"%.*s\"",
				 FMT(value));
	*out = query_context(shared_hold(dir->query), distance);
	return 0;
}

const struct key context_key = {
	.name = "context",
	.example = "3",
	.summary = "adds so many lines before and after, within each source",
	.commas = COMMAS_LITERAL,
	.widens = true,
	.parse = context_parse,
};

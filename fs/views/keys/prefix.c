#include "base/escape.h"
#include "fs/views/keys/key.h"

static int prefix_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
			UNUSED struct error *err)
{
	AUTO_BUF text = { 0 };

	unescape_name(&text, value);
	*out = query_phrase(buf_slice(&text), MATCH_PREFIX);
	return 0;
}

const struct key prefix_key = {
	.name = "prefix",
	.example = "corr",
	.summary = "the start of a token, in any case",
	.access = ACCESS_LINES,
	.parse = prefix_parse,
};

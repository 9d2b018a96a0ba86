#include "base/escape.h"
#include "fs/views/keys/key.h"

static int substring_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
			   UNUSED struct error *err)
{
	AUTO_BUF text = { 0 };

	unescape_name(&text, value);
	*out = query_phrase(buf_slice(&text), MATCH_SUBSTRING);
	return 0;
}

const struct key substring_key = {
	.name = "substring",
	.example = "0x7f",
	.summary = "any part of the line, in any case",
	.access = ACCESS_LINES,
	.parse = substring_parse,
};

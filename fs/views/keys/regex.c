#include "base/escape.h"
#include "fs/views/keys/key.h"
#include "query/text.h"

static int regex_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		       struct error *err)
{
	AUTO_BUF pattern = { 0 };

	unescape_name(&pattern, value);
	return query_regex(buf_slice(&pattern), out, err);
}

const struct key regex_key = {
	.name = "regex",
	.example = "Xid.*79",
	.summary = "as grep -P finds it; a comma is itself, and (?i) ignores case",
	.commas = COMMAS_LITERAL,
	.access = ACCESS_LINES,
	.parse = regex_parse,
};

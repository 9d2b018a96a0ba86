#include "text/stem.h"

#include "base/escape.h"
#include "fs/views/keys/key.h"
#include "query/text.h"
#include "text/token.h"

static int stem_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		      UNUSED struct error *err)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };
	AUTO_BUF text = { 0 };

	unescape_name(&text, value);
	tokenize(&tokens, buf_slice(&text));
	*out = tokens_count(&tokens) ? NULL : query_listed_lines(NULL, 0);
	for (size_t i = 0; i < tokens_count(&tokens); i++)
		*out = query_and(*out, query_stem(stem_of(tokens_at(&tokens, i))));
	return 0;
}

const struct key stem_key = {
	.name = "stem",
	.example = "failing",
	.summary = "any form of an English word: fail, fails, failed; a+b is AND",
	.access = ACCESS_LINES,
	.parse = stem_parse,
};

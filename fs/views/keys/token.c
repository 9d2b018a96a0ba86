#include "base/escape.h"
#include "fs/views/keys/key.h"
#include "query/word_counts.h"

/* A plus is AND only where no operand would be empty, which leaves `c++` and `+x` themselves. */
static bool is_conjunction(struct slice value)
{
	return *value.ptr != '+' && !slice_ends(value, S("+")) && !slice_find(value, S("++"));
}

static int token_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		       UNUSED struct error *err)
{
	bool split = is_conjunction(value);
	AUTO_BUF text = { 0 };

	for (*out = NULL; value.len; text.len = 0) {
		struct slice operand;

		slice_cut(&value, split ? '+' : '/', &operand);
		unescape_name(&text, operand);
		*out = query_and(*out, query_phrase(buf_slice(&text), MATCH_TOKEN));
	}
	return 0;
}

static int list_word(struct slice word, void *rendering, struct error *err)
{
	return rendering_list(rendering, NODE_DIR, word, err);
}

static int token_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;

	TRY(node_selection(dir, &selection, err));
	return selection_words(selection, list_word, rendering, err);
}

const struct key token_key = {
	.name = "token",
	.example = "ecc",
	.summary = "a word or phrase in any case, as grep -iwF finds it; a+b is AND",
	.listed = true,
	.access = ACCESS_LINES,
	.parse = token_parse,
	.list = token_list,
};

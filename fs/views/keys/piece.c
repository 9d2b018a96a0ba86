#include "base/escape.h"
#include "fs/views/keys/key.h"
#include "fs/views/pieces.h"
#include "language/language.h"
#include "language/piece_query.h"
#include "text/wordpiece/tokenizer.h"

static int piece_parse(UNUSED const struct node *dir, struct slice value, struct query **out,
		       UNUSED struct error *err)
{
	AUTO_BUF piece = { 0 };

	unescape_name(&piece, value);
	*out = query_piece(buf_slice(&piece));
	return 0;
}

/* Sets used[id] for the pieces of the selection's lines. */
static int mark_used(const struct selection *selection, struct vocabulary *vocabulary, bool *used,
		     struct error *err)
{
	AUTO_WORDPIECE *tokenizer = wordpiece_new(vocabulary);
	AUTO_SCAN scan = { selection->snapshot };
	AUTO_FREE struct piece_ids ids = { 0 };
	AUTO_BUF text = { 0 };
	struct lineset set;

	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &scan, &set, err));
		lineset_each(line, &set) {
			text.len = ids.len = 0;
			TRY(scan_line(&scan, line, &text, err));
			wordpiece_ids(tokenizer, buf_slice(&text), &ids);
			vec_each(id, &ids)
				used[*id] = true;
		}
	}
	return 0;
}

/* The whole vocabulary, or within a narrower selection than `all` the pieces that it has. */
static int piece_list(const struct node *dir, struct rendering *rendering, struct error *err)
{
	AUTO_DROP const struct language *language = NULL;
	AUTO_DROP struct selection *selection = NULL;

	TRY(language_get_vocabulary(dir->snapshot, &language, err));

	struct vocabulary *vocabulary = language->vocabulary;
	AUTO_FREE bool *used = xcalloc(vocabulary_size(vocabulary), sizeof(*used));

	if (dir->query) {
		TRY(node_selection(dir, &selection, err));
		TRY(mark_used(selection, vocabulary, used, err));
	}
	for (uint32_t id = 0; id < vocabulary_size(vocabulary); id++) {
		struct slice piece = vocabulary_piece(vocabulary, id);

		if (dir->query ? used[id] : piece.len && vocabulary_find(vocabulary, piece) == id)
			TRY(rendering_list(rendering, NODE_DIR, piece, err));
	}
	return 0;
}

const struct key piece_key = {
	.name = "piece",
	.example = "ecc",
	.summary = "the lines whose pieces hold this WordPiece, once learn has run",
	.listed = true,
	.exists = learned_exists,
	.access = ACCESS_LINES,
	.parse = piece_parse,
	.list = piece_list,
};

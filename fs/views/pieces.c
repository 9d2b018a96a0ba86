/* `pieces` and `vocab.txt`. */
#include "fs/views/pieces.h"

#include "db/catalog/learned.h"
#include "fs/views/rows.h"
#include "language/language.h"
#include "language/line_pieces.h"

static void state_release(void *state)
{
	line_pieces_release(state);
}

static int row_write(struct row_writer *w, uint32_t line, struct buf *out, struct error *err)
{
	const struct language *language = w->basis;

	return line_pieces_write(w->state, language->vocabulary, &w->scan, w->set, line, out, err);
}

static int pieces_open(const struct node *node, struct content **out, struct error *err)
{
	static const struct row_format format = { "pieces", sizeof(struct line_pieces),
						  state_release, row_write };
	AUTO_DROP const struct language *language = NULL;

	TRY(language_get_vocabulary(node->snapshot, &language, err));

	return rows_open_with(node, &format,
			      (struct rows_basis){ language, language->digest, language->cost },
			      out, err);
}

const struct node_type pieces_type = { NODE_FILE, .open = pieces_open };

int learned_exists(const struct node *dir, struct error *err)
{
	AUTO_LEARNED learned = { 0 };
	int found = learned_get(dir->snapshot, 0, &learned, err);

	TRY(found);
	return found ? 0
		     : error_set(err, ENOENT,
				 "there is no vocabulary until `tallyfs learn` has run");
}

int enter_if_learned(const struct node *dir, UNUSED struct node *child, struct error *err)
{
	return learned_exists(dir, err);
}

static int vocabulary_render(const struct node *node, struct rendering *rendering,
			     struct error *err)
{
	AUTO_LEARNED learned = { 0 };

	TRY(learned_get(node->snapshot, LEARNED_VOCABULARY + 1, &learned, err));
	buf_add(rendering_text(rendering), buf_slice(&learned.parts[LEARNED_VOCABULARY]));
	return 0;
}

const struct node_type vocabulary_type = { NODE_FILE, .render = vocabulary_render };

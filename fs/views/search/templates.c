/* templates.tsv: a template's document is its text. */
#include "db/catalog/templates.h"

#include "base/cancel.h"
#include "fs/views/search/bm25.h"
#include "fs/views/selection.h"
#include "query/group_counts.h"

static int add_templates(const struct templates *templates, const struct group_table *rows,
			 struct bm25 *bm25, struct error *err)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };
	AUTO_BUF name = { 0 };

	for (uint32_t id = 1; id < rows->len; id++, name.len = 0) {
		if (!rows->at[id].lines)
			continue;
		TRY(cancel_check(err));
		buf_add_decimal(&name, id);

		struct document document = { buf_slice(&name), template_text(templates, id) };

		search_count(bm25->words, document.title, &tokens, document.frequencies);
		document.length = tokens_count(&tokens);
		TRY(bm25_add(bm25, &document, err));
		bm25->corpus.documents++;
		bm25->corpus.length += document.length;
	}
	return 0;
}

static int templates_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_DROP const struct templates *templates = NULL;
	AUTO_DROP struct selection *all = NULL;
	AUTO_GROUP_COUNTS groups = { GROUP_BY_TEMPLATE };
	AUTO_BM25 bm25 = { node->data };

	TRY(node_selection(node, &all, err));
	TRY(group_counts_run(&groups, all, err));
	TRY(templates_get(node->snapshot, &templates, err));
	TRY(add_templates(templates, &groups.templates, &bm25, err));
	return bm25_write(&bm25, rendering, err);
}

const struct node_type search_templates_file = { NODE_FILE, .render = templates_render };

/* docs.tsv: the pages of the store's manuals, for a search or for a metric. */
#include "fs/views/metrics/by_name.h"
#include "fs/views/search/ranking.h"
#include "fs/views/search/search.h"
#include "manuals/pages.h"

typedef int words_adder(const struct node *node, struct page_search *search, struct error *err);

static int rank_pages(struct page_search *search, bool several, struct ranking *ranking,
		      struct error *err)
{
	AUTO_BUF id = { 0 };
	AUTO_BUF title = { 0 };
	struct page_match match;
	int found;

	for (; (found = page_search_next(search, &match, err)) > 0; id.len = 0) {
		buf_add_decimal(&id, match.page);
		if (several)
			buf_printf(&id, "@%s", search->manual->name);
		TRY(manual_title(search->manual, match.page, &title, err));

		struct hit hit = { buf_slice(&id), buf_slice(&title), match.matched, match.score };

		TRY(ranking_add(ranking, &hit, err));
	}
	return found;
}

static int write_pages(const struct node *node, words_adder *add, struct rendering *rendering,
		       struct error *err)
{
	AUTO_MANUALS manuals = { 0 };
	AUTO_RANKING ranking = { 0 };

	TRY(manuals_load(node->snapshot, &manuals, err));
	vec_each(manual, &manuals.all) {
		AUTO_PAGE_SEARCH search = { manual };

		TRY(add(node, &search, err));
		TRY(rank_pages(&search, manuals.all.len > 1, &ranking, err));
	}
	return ranking_write(&ranking, rendering, err);
}

static int add_words(const struct node *node, struct page_search *search, struct error *err)
{
	const struct interner *words = &((const struct search_words *)node->data)->words;

	for (uint32_t i = 0; i < intern_count(words); i++)
		TRY(page_search_word(search, intern_text(words, i), err));
	return 0;
}

static int search_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	return write_pages(node, add_words, rendering, err);
}

/* A manual knows a metric by its own tool's name, so each name that a run has for it counts. */
static int add_names(const struct node *node, struct page_search *search, struct error *err)
{
	const struct scoped_metric *data = node_metric(node);
	AUTO_DROP struct metric_names *names = NULL;

	TRY(metric_names_of(node->snapshot, &names, err));
	TRY(page_search_metric(search, node_metric_name(node), err));
	for (uint32_t i = 0; i < names->meanings.len; i++)
		if (names->meanings.at[i] == data->canonical)
			TRY(page_search_metric(search, intern_text(&names->written, i), err));
	if (intern_count(&search->stems))
		return 0;
	return page_search_all(search, node_metric_name(node), err);
}

static int metric_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	return write_pages(node, add_names, rendering, err);
}

const struct node_type search_docs_file = { NODE_FILE, .render = search_render };
const struct node_type metric_docs_file = { NODE_FILE, .render = metric_render };

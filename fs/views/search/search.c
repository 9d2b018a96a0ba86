#include "fs/views/search/search.h"

#include "base/escape.h"
#include "query/text.h"
#include "text/stem.h"

static const struct entry result_entries[] = {
	{ "templates.tsv", "the templates that match, best first", &search_templates_file },
	{ "jobs.tsv", "the jobs whose lines match", &search_jobs_file },
	{ "sources.tsv", "the sources whose lines or names match", &search_sources_file },
	{ "docs.tsv", "the pages of ingested manuals that match", &search_docs_file },
	{ 0 },
};

static const struct node_type results_dir = { .kind = NODE_DIR, .entries = result_entries };

void search_count(const struct search_words *words, struct slice text, struct tokens *tokens,
		  uint64_t *counts)
{
	tokenize(tokens, text);
	for (size_t i = 0; i < tokens_count(tokens); i++) {
		uint32_t stem = intern_find(&words->stems, stem_of(tokens_at(tokens, i)));

		if (stem != INTERN_NONE)
			counts[stem]++;
	}
}

int search_lines(const struct node *node, uint32_t stem, struct selection **out, struct error *err)
{
	const struct search_words *words = node->data;
	AUTO_DROP struct query *query = query_stem(intern_text(&words->stems, stem));

	return selection_run(query, node->snapshot, NULL, out, err);
}

static void words_free(void *object)
{
	struct search_words *w = object;

	intern_release(&w->words);
	intern_release(&w->tokens);
	intern_release(&w->stems);
	free(w);
}

static void add_words(struct search_words *w, struct slice text)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };
	struct slice word;

	tokenize(&tokens, text);
	for (struct slice rest = buf_slice(&tokens.folded); slice_next(&rest, ' ', &word);)
		if (word.len)
			intern(&w->words, word);
	for (size_t i = 0; i < tokens_count(&tokens); i++) {
		intern(&w->tokens, tokens_at(&tokens, i));
		intern(&w->stems, stem_of(tokens_at(&tokens, i)));
	}
}

static int words_lookup(UNUSED const struct node *dir, struct slice name, struct node *child,
			struct error *err)
{
	AUTO_DROP struct search_words *w = NEW(struct search_words);
	AUTO_BUF text = { 0 };

	shared_init(&w->shared, words_free);
	for (struct slice part; slice_next(&name, '+', &part); buf_addc(&text, ' '))
		unescape_name(&text, part);
	add_words(w, buf_slice(&text));
	if (intern_count(&w->stems) > MOST_STEMS)
		return error_set(err, EINVAL, "a search holds at most %d words", MOST_STEMS);
	child->type = &results_dir;
	child->cost += 2048 + 16 * text.len;
	node_set_data(child, TAKE(w));
	return 0;
}

static const struct entry search_entries[] = {
	{ "index.js", "every stem and its sources, as a WebHelp search index", &search_index_file,
	  .unlisted = true },
	{ "htmlFileList.js", "the names of that index's pages", &search_page_list_file,
	  .unlisted = true },
	{ 0 },
};

const struct node_type search_dir = {
	.kind = NODE_DIR,
	.entries = search_entries,
	.lookup = words_lookup,
	.example = &(const struct entry){ "WORDS", "joined by + or spaces; any form of each counts",
					  &results_dir, .unlisted = true },
};

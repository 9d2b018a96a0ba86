/* sources.tsv: a source's document is its lines, and its name as one more. */
#include <inttypes.h>

#include "base/cancel.h"
#include "base/wire.h"
#include "fs/views/search/bm25.h"
#include "fs/views/selection.h"
#include "query/group_counts.h"

/* Adds, under each source's number, the stem and how many of its lines have it. */
static int count_stem(const struct node *node, uint32_t stem, struct sorter *counts,
		      struct error *err)
{
	AUTO_DROP struct selection *selection = NULL;
	AUTO_GROUP_COUNTS groups = { GROUP_BY_SOURCE };
	AUTO_BUF key = { 0 };
	AUTO_BUF value = { 0 };

	TRY(search_lines(node, stem, &selection, err));
	TRY(group_counts_run(&groups, selection, err));
	for (uint32_t id = 0; id < groups.sources.len; id++) {
		if (!groups.sources.at[id].lines)
			continue;
		key.len = value.len = 0;
		put_fixed(&key, id, 4);
		put_uint(&value, stem);
		put_uint(&value, groups.sources.at[id].lines);
		TRY(sorter_add(counts, buf_slice(&key), buf_slice(&value), err));
	}
	return 0;
}

/* Reads those counts beside the sources. */
struct merge {
	struct sorter *counts;
	struct slice key, value;
	int found;
};

static int take_counts(struct merge *m, uint32_t id, struct document *document, struct error *err)
{
	for (; m->found > 0 && get_fixed(&(struct wire){ m->key }, 4) == id;
	     m->found = sorter_next(m->counts, &m->key, &m->value, err)) {
		struct wire value = { m->value };
		uint64_t stem = get_uint(&value);

		document->frequencies[stem] += get_uint(&value);
	}
	return m->found;
}

static int add_sources(const struct node *node, const struct group_table *sources,
		       struct merge *merge, struct bm25 *bm25, struct error *err)
{
	AUTO(tokens_release) struct tokens tokens = { 0 };
	AUTO_SOURCE source = { 0 };
	AUTO_BUF title = { 0 };

	merge->found = sorter_next(merge->counts, &merge->key, &merge->value, err);
	for (uint32_t id = 0; id < sources->len; id++, title.len = 0) {
		uint64_t lines = sources->at[id].lines;

		TRY(cancel_check(err));
		TRY(source_get(node->snapshot, id, &source, err));
		if (!lines && (source.lines || source.forgotten))
			continue; /* all were removed, while an empty file still has its name */
		buf_printf(&title, "%s (%s%s%" PRIu64 " line%s)", source.name, source.format,
			   *source.format ? ", " : "", lines, lines == 1 ? "" : "s");

		struct document document = { slice_of(source.name), buf_slice(&title), lines + 1 };

		search_count(bm25->words, document.id, &tokens, document.frequencies);
		for (uint32_t stem = 0; stem < intern_count(&bm25->words->stems); stem++)
			document.frequencies[stem] = MIN(document.frequencies[stem], 1);
		TRY(take_counts(merge, id, &document, err));
		TRY(bm25_add(bm25, &document, err));
		bm25->corpus.documents++;
		bm25->corpus.length += document.length;
	}
	return 0;
}

static int add_matches(const struct node *node, struct bm25 *bm25, struct error *err)
{
	AUTO(sorter_free_p) struct sorter *counts = sorter_new(SORTER_MEMORY);
	AUTO_DROP struct selection *all = NULL;
	AUTO_GROUP_COUNTS groups = { GROUP_BY_SOURCE };

	for (uint32_t stem = 0; stem < intern_count(&bm25->words->stems); stem++)
		TRY(count_stem(node, stem, counts, err));
	TRY(node_selection(node, &all, err));
	TRY(group_counts_run(&groups, all, err));
	return add_sources(node, &groups.sources, &(struct merge){ counts }, bm25, err);
}

static int sources_render(const struct node *node, struct rendering *rendering, struct error *err)
{
	AUTO_BM25 bm25 = { node->data };

	TRY(add_matches(node, &bm25, err));
	return bm25_write(&bm25, rendering, err);
}

const struct node_type search_sources_file = { NODE_FILE, .render = sources_render };

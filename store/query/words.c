#include "query/words.h"

#include "base/sorter.h"
#include "db/segment/key_table.h"
#include "text/token.h"

enum { RECENT_BYTES = 4 << 20 };

struct gatherer {
	struct sorter *sorter;
	struct interner recent; /* most words are in most segments, and are sorted only once */
	struct buf strings;     /* 1 for each string of the segment that a selected line uses */
	uint8_t *hosts;         /* 1 for each host that stands in a selected line */
	struct table_cursor words;
	struct tokens tokens;
};

static void gatherer_release(struct gatherer *g)
{
	sorter_free(g->sorter);
	intern_release(&g->recent);
	buf_release(&g->strings);
	free(g->hosts);
	table_cursor_release(&g->words);
	tokens_release(&g->tokens);
}

static int gather(struct gatherer *g, struct slice word, struct error *err)
{
	if (g->recent.text.len > RECENT_BYTES)
		intern_clear(&g->recent);

	uint32_t known = intern_count(&g->recent);

	return intern(&g->recent, word) == known ? sorter_add(g->sorter, word, S(""), err) : 0;
}

static int mark_used(struct gatherer *g, struct scan *scan, const struct lineset *set,
		     struct error *err)
{
	size_t strings = scan->segment->headers + scan->segment->messages;
	char *used = memset(buf_room(&g->strings, strings), 0, strings);

	lineset_each(line, set) {
		uint32_t value;

		TRY(scan_value(scan, COLUMN_HEADER, line, &value, err));
		used[value] = 1;
		TRY(scan_value(scan, COLUMN_MESSAGE, line, &value, err));
		used[scan->segment->headers + value] = 1;
		TRY(scan_value(scan, COLUMN_FLAGS, line, &value, err));
		if (!(value & FLAG_HOST_IN_TEXT))
			continue;
		TRY(scan_value(scan, COLUMN_HOST, line, &value, err));
		g->hosts[value] = 1;
	}
	return 0;
}

static bool is_used(const struct gatherer *g, const struct segment *segment)
{
	struct wire postings = { g->words.value };

	get_uint(&postings); /* its pages */
	for (struct range run = { 0 };
	     get_run(&postings, &run, segment->headers + segment->messages);)
		if (memchr(g->strings.at + run.start, 1, run.end - run.start))
			return true;
	return false;
}

static int gather_segment(struct gatherer *g, const struct scan *scan, struct error *err)
{
	int found = table_seek(&g->words, scan->snapshot->store, scan->segment, SECTION_WORDS,
			       S(""), err);

	for (; found > 0; found = table_next(&g->words, err))
		if (is_used(g, scan->segment))
			TRY(gather(g, buf_slice(&g->words.key), err));
	return found;
}

static int gather_hosts(struct gatherer *g, const struct interner *names, struct error *err)
{
	for (uint32_t id = 0; id < intern_count(names); id++) {
		if (!g->hosts[id])
			continue;
		tokenize(&g->tokens, intern_text(names, id));
		for (size_t i = 0; i < tokens_count(&g->tokens); i++)
			if (token_is_word(tokens_at(&g->tokens, i)))
				TRY(gather(g, tokens_at(&g->tokens, i), err));
	}
	return 0;
}

int selection_words(const struct selection *selection,
		    int (*visit)(struct slice word, void *context, struct error *err),
		    void *context, struct error *err)
{
	const struct interner *hosts = &selection->snapshot->hosts->names;
	AUTO(gatherer_release)
	struct gatherer g = { .sorter = sorter_new(SORTER_MEMORY),
			      .hosts = xcalloc(intern_count(hosts), 1) };
	AUTO_SCAN scan = { selection->snapshot };
	AUTO_BUF last = { 0 };
	struct lineset set;
	struct slice word;
	struct slice nothing;
	int found;

	for (size_t span = 0; span < selection->spans.len; span++) {
		TRY(selection_span(selection, span, &scan, &set, err));
		TRY(mark_used(&g, &scan, &set, err));
		TRY(gather_segment(&g, &scan, err));
	}
	TRY(gather_hosts(&g, hosts, err));
	while ((found = sorter_next(g.sorter, &word, &nothing, err)) > 0) {
		if (!slice_eq(word, buf_slice(&last)))
			TRY(visit(word, context, err));
		buf_set(&last, word);
	}
	return found;
}

/* Scores any number of documents by BM25. Add those that match, then write. */
#pragma once

#include "base/sorter.h"
#include "fs/views/search/search.h"

/* All the documents, matching or not. */
struct corpus {
	uint64_t documents, length;
};

struct document {
	struct slice id, title;
	uint64_t length;
	uint64_t frequencies[MOST_STEMS]; /* by the stem's number */
};

/* Set `words`, and `corpus` before writing; the rest starts as zero. */
struct bm25 {
	const struct search_words *words;
	struct corpus corpus;

	uint64_t holders[MOST_STEMS]; /* how many documents have each stem */
	struct sorter *waiting;       /* until those are known */
	struct buf record;
};

void bm25_release(struct bm25 *b);
#define AUTO_BM25 AUTO(bm25_release) struct bm25

/* Passes over a document that has none of the stems. */
int bm25_add(struct bm25 *b, const struct document *document, struct error *err);
int bm25_write(struct bm25 *b, struct rendering *rendering, struct error *err);

/*
 * The views under search/: tables of what matches some words, best first. Looking WORDS up splits
 * them into stems, which become the directory's `data`. Each table has its own kind of document: a
 * template, a job or a source. It counts the stems in each and hands the counts to bm25.h, which
 * scores them and passes them to ranking.h to be sorted and written. docs.c ranks the pages of
 * manuals by the scores in their own index, and export.c writes the store as such an index.
 */
#pragma once

#include "fs/node.h"
#include "query/selection.h"
#include "text/token.h"

enum { MOST_STEMS = 128 }; /* as many as a name of 255 bytes can hold */

/* The data of search/WORDS/ and of its files. Nothing is in a list twice; a list may be empty. */
struct search_words {
	struct shared shared;
	struct interner words;  /* folded, as they stand between + and spaces: `out-of-memory` */
	struct interner tokens; /* of those: `out`, `of`, `memory` */
	struct interner stems;  /* of those: `out`, `of`, `memori` */
};

/* Adds how often the text has each stem to `counts`. It leaves the text's tokens in `tokens`. */
void search_count(const struct search_words *words, struct slice text, struct tokens *tokens,
		  uint64_t *counts);
/* The lines with one of a node's stems, held for the caller. */
int search_lines(const struct node *node, uint32_t stem, struct selection **out, struct error *err);

extern const struct node_type search_dir;
extern const struct node_type search_templates_file, search_jobs_file, search_sources_file;
extern const struct node_type search_docs_file, search_index_file, search_page_list_file;

/* Finds the pages of a manual that hold some words, in bounded memory. */
#pragma once

#include "base/sorter.h"
#include "manuals/manuals.h"

struct page_match {
	uint64_t page;
	uint32_t matched; /* stems */
	double score;     /* the sum of the index's own */
};

/* Set `manual`; the rest starts as zero. Add all words, then take the pages. */
struct page_search {
	const struct manual *manual;

	struct interner stems;   /* those that the index has */
	struct sorter *postings; /* by page */
	uint32_t required;       /* how many stems a page must have */
	struct slice key, value; /* the next of the postings */
	bool reading, ended;
};

void page_search_release(struct page_search *s);
#define AUTO_PAGE_SEARCH AUTO(page_search_release) struct page_search

/* A folded word. A compound such as `a.b-c` is one stem if the index has it, and else its parts. */
int page_search_word(struct page_search *s, struct slice word, struct error *err);
/* A metric's name: whole, or without as few suffixes (`.sum`, `:u`) as will do, or with another. */
int page_search_metric(struct page_search *s, struct slice name, struct error *err);
/* For a search that has no stem yet: only the pages with every token of the text. */
int page_search_all(struct page_search *s, struct slice text, struct error *err);

/* 1 and the next page in order of number, or 0 at the end. Can be cancelled. */
int page_search_next(struct page_search *s, struct page_match *out, struct error *err);

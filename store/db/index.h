/*
 * Writes a segment's strings and their two indexes. Words get exact postings. Numbers and the like,
 * which seldom repeat and would be most of a dictionary, are only in the filter.
 */
#pragma once

#include "db/chunk.h"

struct indexer;

struct indexer *indexer_new(void);
void indexer_free(struct indexer *x);
/* `pages` has, for each string, a bit for each page whose lines use it. */
void indexer_write(struct indexer *x, struct chunk_writer *out, const struct interner *headers,
		   const struct interner *messages, const uint64_t *pages);

/*
 * Writes a segment's strings and their two indexes. The table of words leads to the single strings
 * and patterns that have a word, and to the blocks whose variables do. Numbers and the like, which
 * seldom repeat and would be most of a dictionary, are only in the filter.
 */
#pragma once

#include "db/build/block_writer.h"
#include "db/segment/chunk.h"

struct indexer;

struct indexer *indexer_new(void);
void indexer_free(struct indexer *x);

/* `pages` has, for each string by its new number, a bit for each page whose lines use it. */
void indexer_write(struct indexer *x, struct chunk_writer *out, struct strings headers,
		   struct strings messages, const uint64_t *pages);

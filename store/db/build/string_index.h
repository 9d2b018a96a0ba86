/*
 * Writes a segment's strings and their two indexes. Words get exact postings. Numbers and the like,
 * which seldom repeat and would be most of a dictionary, are only in the filter.
 */
#pragma once

#include "db/codec/digit_family.h"
#include "db/segment/chunk.h"

struct indexer;

struct indexer *indexer_new(void);
void indexer_free(struct indexer *x);

/* A segment's headers, or its messages. 32 bytes after the texts may be read. */
struct strings {
	const struct interner *texts;
	const struct families *families;
};

/* `pages` has, for each string by its new number, a bit for each page whose lines use it. */
void indexer_write(struct indexer *x, struct chunk_writer *out, struct strings headers,
		   struct strings messages, const uint64_t *pages);

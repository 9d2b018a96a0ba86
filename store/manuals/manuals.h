/*
 * store/manuals searches the WebHelp manuals in a store. Ingest has kept the entries of their
 * indexes as facts (formats/webhelp). This file groups those by directory, since the WebHelp files
 * of one directory are one manual, and looks up an entry or a page's title. pages.h stems the words
 * of a search, and merges their entries into the pages that match. postings.h goes the other way:
 * it counts the stems in stored lines, so that they can be exported as such an index.
 */
#pragma once

#include "db/store.h"
#include "facts/manual/entry.h"

/* What one source has in one table. */
struct manual_part {
	uint32_t source;
	enum manual_table table;
	uint64_t since; /* the store's number of its first line that still counts */
	char *name, *identity;
};

struct manual {
	const struct snapshot *snapshot;
	const char *name;                /* of the source that is its first index */
	const struct manual_part *parts; /* in order of file name */
	size_t count;
	bool unstemmed; /* it says that its keys are whole words */
};

/* Zero is empty. */
struct manuals {
	VEC(struct manual) all; /* in order of name; lists of pages without an index are none */
	VEC(struct manual_part) parts;
};

void manuals_release(struct manuals *manuals);
#define AUTO_MANUALS AUTO(manuals_release) struct manuals

int manuals_load(const struct snapshot *snapshot, struct manuals *out, struct error *err);

/* 1 and the string of the last entry with this key, or 0. */
int manual_get(const struct manual *manual, enum manual_table table, struct slice key,
	       struct buf *value, struct error *err);
/* Replaces `title` by the page's, or else by its path, or else by nothing. */
int manual_title(const struct manual *manual, uint64_t page, struct buf *title, struct error *err);

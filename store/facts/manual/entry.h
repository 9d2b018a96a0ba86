/*
 * store/facts/manual has the facts of WebHelp manuals. formats/webhelp/ makes one for each entry of
 * a search index or a list of pages, and manuals/ looks them up by word or page.
 *
 * They are in FACT_MANUAL. A key is a table, a source in 4 bytes and the entry's own key as text;
 * the value is the entry's string.
 */
#pragma once

#include "base/wire.h"

enum manual_table {
	MANUAL_NONE = 0,
	MANUAL_STEMS = 'w',     /* a folded stem, and its postings */
	MANUAL_TITLES = 'i',    /* a page's number, and "path@@@title@@@summary" */
	MANUAL_PATHS = 'l',     /* a page's number, and its path */
	MANUAL_UNSTEMMED = 'u', /* no key: the index holds whole words */
	MANUAL_STARTS = 'm',    /* one of the others, at a file's first entry in it */
};

#define MANUAL_BANNER "//Auto generated index for searching"

static inline void manual_key(struct buf *out, enum manual_table table, uint32_t source,
			      struct slice key)
{
	out->len = 0;
	buf_addc(out, (char)table);
	put_fixed(out, source, 4);
	put_text(out, key);
}

struct posting {
	uint64_t page;
	int64_t score;
};

/* Reads "PAGE*SCORE". Old indexes have no score, and Oxygen's add "*POSITIONS". */
bool posting_parse(struct slice text, struct posting *out);

/* Whether a file that starts so is an index, rather than a list of pages or anything else. */
bool webhelp_is_index(struct slice head, const char *file_name);

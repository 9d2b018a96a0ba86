/*
 * The catalog is what a store knows beside its lines: its sources and their files, where each file
 * came from, the templates, and what `learn` made. Unlike segments, these records are overwritten
 * as files grow, so they are read from the newest commit (snapshot_ledger()) and may be newer than
 * the reader's snapshot. source.h and origin.h give the records, record_pages.h packs them, and
 * lookup.h finds one by its name. A writer gathers its changes to them in a `struct catalog_edits`.
 */
#pragma once

#include "db/catalog/expired_marks.h"
#include "db/catalog/lookup.h"
#include "db/catalog/origin.h"
#include "db/catalog/record_pages.h"
#include "db/catalog/source.h"

/* Zero is empty. */
struct catalog_edits {
	struct record_edits records[RECORD_TABLES];
	struct lookup_edits keys[LOOKUP_KINDS];
};

void catalog_edits_release(struct catalog_edits *edits);
/* About how much memory they hold. 0 if there are none. */
size_t catalog_edits_size(const struct catalog_edits *edits);
/* Turns them into changes of the database, counts the new keys in `state`, and empties them. */
int catalog_flush(struct catalog_edits *edits, struct env *env, struct state *state,
		  struct changes *changes, struct error *err);

void catalog_put_source(struct catalog_edits *edits, const struct source *source);
/* Lets the source be found by its name, its identity and its tag. */
void catalog_index_source(struct catalog_edits *edits, const struct source *source);
/* These two take the store's number for the file, which its source lists. */
void catalog_put_file(struct catalog_edits *edits, uint32_t id, const struct source_file *file);
void catalog_put_origin(struct catalog_edits *edits, uint32_t id, const struct origin *origin);

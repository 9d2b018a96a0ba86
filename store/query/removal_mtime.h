/*
 * Moves a file's mtime for lines that are gone, where its view cannot tell whether it had them. The
 * store keeps a summary of each removal (db/snapshot/removal_log.h), and these note the latest one
 * that may have touched a scope as an input (base/mtime_inputs.h). NULL is the scope of all lines.
 */
#pragma once

#include "db/snapshot/removal_log.h"

/* Notes the removals of the lines that compaction has dropped, and also the store's creation. */
void mtime_note_erasures(const struct snapshot *snapshot, const struct removal_scope *scope);

/*
 * As mtime_note_erasures(), and for the dead lines too. A single line that an ingest removed does
 * not count until it is dropped, since that is how an ingest completes an unfinished line.
 */
int mtime_note_removals(const struct snapshot *snapshot, const struct removal_scope *scope,
			struct error *err);

/*
 * A writer for a new database that will stand for an existing store: its compacted, sealed or
 * rebuilt copy. It starts with that store's hosts and templates and none of its lines. The caller
 * puts segments, which keep their own serials and batch times, and every source and file by its old
 * number. Nobody can read the copy until it is finished.
 */
#pragma once

#include "db/lmdb/env.h"
#include "db/snapshot/removal_log.h"
#include "db/writer.h"

/*
 * `directory` exists and is empty, and `mode` is one that creates. Unless the model's store is
 * pinned, no writer may change it meanwhile.
 */
int copy_open(const struct snapshot *model, const char *directory, enum env_mode mode,
	      struct writer **out, struct error *err);

/* Lets a source of the model be found in the copy. */
void copy_index_source(struct writer *w, const struct source *source);
/* Commits if much has been put since the last time. Can be cancelled. */
int copy_commit_if_due(struct writer *w, struct error *err);

struct copy_ending {
	const struct removals *erased; /* the model's, and those of the lines that were left out */
	int64_t reread_time;           /* if a rebuild has changed what some line means; or 0 */
	bool is_derived_anew;          /* by this program, from the text */
};

/* A host or template without lines keeps its id and loses its text, which may be what was to go. */
int copy_finish(struct writer *w, const struct copy_ending *ending, struct error *err);

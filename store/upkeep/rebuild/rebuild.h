/*
 * Writes a store anew from its own text. Each live line goes through ingest's pipeline again, in
 * the order that it first came, and keeps its source, number, serial and batch time. A file is
 * either read again, with today's readers and the options in its origin, or kept: its lines then
 * carry their times, hosts and facts over. So this one walk serves `rebuild`, `check --repair` and
 * the upgrade, which read files again, and `compact` and `seal`, which keep them all.
 *
 * inventory.h finds where each file's lines lie, choose.c decides whether to read a file again, and
 * replay.c puts the lines into batches. upkeep/copy.h says where the new store goes.
 */
#pragma once

#include "db/catalog/lookup.h"
#include "db/lmdb/env.h"
#include "ingest/ingest.h"

/* Zero reads every file again, with the options that it has. */
struct rebuild_order {
	/* The sources to read again, in rising order; NULL for all. The others are kept. */
	const struct id_list *sources;
	/* The threads, and reading options that replace the stored ones in those sources. */
	struct ingest_options options;
	const char *const *unset; /* names of stored options to drop there; NULL or ended by NULL */
	bool repairs;             /* only the text must be readable */
	bool verifies;            /* a segment that is copied whole has its checksums checked too */
	/*
	 * For a copy of a part of the store; else NULL. Sources without live lines are left out
	 * unless they are in this list, and the others get the times of those lines.
	 */
	const struct id_list *extract;
};

/* Set `ingest.say`; the rest starts as zero. */
struct rebuild_report {
	struct ingest_report ingest; /* `files_added` counts the files that were read again */
	/*
	 * Files that were to be read again but were kept, since reading them would have lost
	 * something.
	 */
	uint64_t files_kept;
	_Atomic uint64_t lines_changed;
};

/* Arguments as for copy_open(). Can be cancelled. */
int rebuild_into(const struct snapshot *snapshot, const struct rebuild_order *order,
		 const char *directory, enum env_mode mode, struct rebuild_report *report,
		 struct error *err);

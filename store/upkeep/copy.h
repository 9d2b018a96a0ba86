/*
 * Work on a whole store. forget.h removes lines, check/ verifies everything, rebuild/ writes a
 * store anew, and format1/ converts the stores of the first release. This header puts such a new
 * database where it belongs: in the old one's place, or in a new directory. Either way it appears
 * whole or not at all, also after a kill or on a full disk, and is as private as the old one.
 */
#pragma once

#include "upkeep/rebuild/rebuild.h"

struct store_copy {
	const char *path; /* of the store that is copied */
	/* Missing or an empty directory. NULL copies in place, which needs the writers' lock. */
	const char *dest;
	bool sealed;    /* what `dest` is to be */
	uint64_t bytes; /* about how much room it needs */
	/* Writes data.mdb in an empty directory. */
	int (*write)(void *context, const char *directory, enum env_mode mode, struct error *err);
	void *context;
};

/* Fails with -ENOSPC, and writes nothing, if the disk lacks that room. */
int copy_store(const struct store_copy *copy, struct error *err);

/*
 * The same for a rebuild of the store's newest snapshot. After one in place, the caller's writer is
 * good only for closing. For `dest` it pins the store, so writers need not wait.
 */
int rebuild_store(struct store *store, const char *dest, bool sealed,
		  const struct rebuild_order *order, struct rebuild_report *report,
		  struct error *err);

/* A rebuild that reads nothing again: it drops the dead lines, and fills the segments. */
int compact_store(struct store *store, const char *sealed_dest, struct error *err);
/* The same after store_drop_lines() has left a part of the store: see `extract` in rebuild.h. */
int extract_store(struct store *store, const char *sealed_dest, const struct id_list *extract,
		  struct error *err);

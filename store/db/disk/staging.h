/*
 * A new store that is built under a hidden name beside its place, and so appears whole or not at
 * all. None of this needs a lock. Private to db/.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct staging {
	const char *name; /* of the destination, as the user gave it */
	char *dest, *parent;
	char *path; /* where to write data.mdb */
};

/*
 * `dest` must be missing or an empty directory. Removes what earlier attempts at the same `dest`
 * have left; one that is still running will fail.
 */
int staging_open(struct staging *staging, const char *dest, struct error *err);
/*
 * Moves the store to its place, once data.mdb is synced and closed. It gets the owner and modes of
 * the store `model`.
 */
int staging_publish(struct staging *staging, const char *model, bool sealed, struct error *err);
/* Removes the hidden directory, unless it was published. */
void staging_release(struct staging *staging);

/*
 * Makes a sealed store from a live one, and the reverse. `dest` must be missing or an empty
 * directory; it appears whole or not at all, and is as private as its source. Can be cancelled.
 */
#pragma once

#include "db/build/merge.h"

/* Freezes the store, so writers need not wait. */
int sealed_write(struct store *store, const char *dest, struct error *err);
/* Copies the bytes as they are, so that a damaged store can be thawed and then repaired. */
int sealed_thaw(const struct store *store, const char *dest, struct error *err);

/*
 * Replaces a store's database by another. A crash leaves the old one or the new one, and the next
 * writer finishes or undoes what was begun. All but swap_exclude() need the writers' lock.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Makes an empty directory for the new database, and gives its path. */
int swap_prepare(const char *store, char **directory, struct error *err);
/* Puts the new database, which is closed, in the old one's place. */
int swap_commit(const char *store, struct error *err);
/* Finishes a swap that was committed, and removes one that was not. */
int swap_settle(const char *store, struct error *err);

/* A descriptor that keeps the files from being swapped until it is closed; or -1. */
int swap_exclude(const char *store);

/* What is derived from the database (db/derived.h), and so goes with it. */
#define DERIVED_JOBS "jobs"
#define DERIVED_JOBS_DRAFT "jobs.new"

/* Gives a file the mode and owner of another, so the store stays its owner's when root writes. */
bool take_after(int dir, const char *name, const char *model);

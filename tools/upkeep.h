/* What the commands that work on a whole store share. */
#pragma once

#include "db/catalog/lookup.h"
#include "db/writer.h"
#include "tools/command.h"
#include "upkeep/seal.h"

/* Watches the signals, opens the store for writing, and sets the process's zone to the store's. */
int upkeep_open(char *path, struct store **out, struct error *err);

/* The time of --before, in the process's zone. Gives EXIT_USAGE after a complaint. */
int upkeep_parse_before(const struct call *call, int64_t *before);

/* Prints "sealed 5 lines in 16 kB", or with another verb. */
void upkeep_tell_copy(const char *verb, const struct seal_totals *totals);

/* From now on, SIGTERM, SIGINT and SIGHUP cancel the work. */
void upkeep_watch_signals(void);

/* Takes the writers' lock. It says so if it has to wait, and a signal then ends the process. */
int upkeep_lock(struct store *store, struct writer **out, struct error *err);
/* The same for a store that cannot be opened. Gives the descriptor that holds the lock. */
int upkeep_lock_directory(const char *path, struct error *err);

/* Compacts and says what that did. The writer is then good only for closing. */
int upkeep_compact(struct store *store, struct error *err);

/* The ids of the sources with these names, which end with NULL, in rising order. */
int upkeep_find_sources(struct store *store, const char *const *names, struct id_list *out,
			struct error *err);

/* For a store that was written anew, and is closed: see job_table_save(). */
void upkeep_save_jobs(const char *path);

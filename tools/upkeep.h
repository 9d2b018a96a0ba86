/* What forget, compact and seal share. */
#pragma once

#include "db/catalog/lookup.h"
#include "db/writer.h"

/* Opens the store for writing, and sets the process's zone to the store's. */
int upkeep_open(char *path, struct store **out, struct error *err);

/* From now on, SIGTERM, SIGINT and SIGHUP cancel the work. */
void upkeep_watch_signals(void);

/* Says so if it has to wait, and then watches the signals. */
int upkeep_lock(struct store *store, struct writer **out, struct error *err);

/* Compacts and says what that did. The writer is then good only for closing. */
int upkeep_compact(struct store *store, struct error *err);

/* The ids of the sources with these names, which end with NULL, in rising order. */
int upkeep_find_sources(struct store *store, const char *const *names, struct id_list *out,
			struct error *err);

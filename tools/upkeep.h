/* What forget and compact share. */
#pragma once

#include "db/writer.h"

/* Opens the store for writing, and sets the process's zone to the store's. */
int upkeep_open(const char *path, struct store **out, struct error *err);

/* Says so if it has to wait. From then on, SIGTERM, SIGINT and SIGHUP cancel the work. */
int upkeep_lock(struct store *store, struct writer **out, struct error *err);

/* Compacts and says what that did. The writer is then good only for closing. */
int upkeep_compact(struct store *store, struct writer *writer, struct error *err);

/* Removes lines, and with them the facts that were read from them. */
#pragma once

#include "db/catalog/lookup.h"
#include "db/writer.h"
#include "upkeep/expiry.h"

/* What is to go: either some sources, or the lines that expire. */
struct forget_order {
	struct id_list sources; /* in rising order */
	const struct expiry *expiry;
};

struct forget_report {
	uint64_t lines;
	bool unfinished; /* the list of dead lines is full: compact, and call again */
};

/*
 * Commits a step at a time and adds to the report. Repeating it finishes what a crash or
 * cancellation has left. After a failure the writer is good only for closing.
 */
int forget(struct store *store, struct writer *writer, const struct forget_order *order,
	   struct forget_report *report, struct error *err);

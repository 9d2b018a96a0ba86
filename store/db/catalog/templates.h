/*
 * The store's templates, numbered from 1. A segment gives each of its messages one of them, and
 * COLUMN_TEMPLATE reads that for lines.
 */
#pragma once

#include "db/segment/segment_reader.h"

struct templates {
	struct shared shared;
	struct interner texts; /* those of the snapshot, and perhaps later ones */
};

/* Held for the caller. They are loaded at first use. Ids run up to snapshot->template_count. */
int templates_get(const struct snapshot *snapshot, const struct templates **out, struct error *err);

static inline struct slice template_text(const struct templates *templates, uint32_t id)
{
	return intern_text(&templates->texts, id - 1);
}

struct miner;

/* A new miner that has the snapshot's templates. */
int templates_miner(const struct snapshot *snapshot, struct miner **out, struct error *err);

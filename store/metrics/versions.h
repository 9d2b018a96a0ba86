/*
 * A file of results that is written anew, such as a corrected table, becomes a further file of its
 * source, whose origin says which one it overwrote. The run is then the files that nothing has
 * overwritten, and each of the others is an earlier version, named RUN@TIME. Timed samples have no
 * versions: ingest stores only their new rows, which add to the old ones.
 */
#pragma once

#include "db/catalog/source.h"
#include "facts/counter/value_index.h"

typedef VEC(struct block_range) block_ranges;

struct run_version {
	int64_t mtime; /* the latest of its files' */
	block_ranges ranges;
};

/* Shared and immutable. Ranges are in the order of the sources, and then of their lines. */
struct run_versions {
	struct shared shared;
	block_ranges current;
	/*
	 * Oldest first. With several sources, the last version has each source's last overwritten
	 * file, the one before has the files before those, and so on.
	 */
	VEC(struct run_version) earlier;
	/* The TIME in each version's name: 2026-12-25T114423, and then the same with .2. */
	struct interner times;
};

/* The facts of FACT_RUN or FACT_VALUES in a range. */
struct facts *facts_in_range(const struct snapshot *snapshot, enum fact_table table,
			     struct block_range range);

/* Of a run's sources. Held for the caller. */
int run_versions_of(const struct snapshot *snapshot, const uint32_t *sources, size_t count,
		    struct run_versions **out, struct error *err);
/* For the versions of one source: whether the block that ends on this line is the run's. */
bool run_versions_count(const struct run_versions *versions, uint64_t line);

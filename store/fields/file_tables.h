/* The headers of a stored file that is a table. There are several where dumps were appended. */
#pragma once

#include "db/catalog/origin.h"
#include "fields/grammar/table_header.h"

/* Shared and immutable. */
struct file_table {
	struct shared shared;
	const struct file_table *earlier; /* in the same file; or NULL */
	uint64_t first_row;               /* by its number in the source */
	struct table_header header;
};

struct file_tables {
	struct shared shared;
	const struct file_table *last; /* NULL if it has no header */
	size_t count;
	uint64_t end;    /* the number after that of the last line looked at */
	bool is_settled; /* it has so many lines that more will not change these headers */
};

/*
 * Those of an extent's file, at least up to the extent's end. `columns` is what --columns said, or
 * NULL. Held for the caller. Can be cancelled.
 */
int file_tables_get(const struct snapshot *snapshot, const struct source *source,
		    const struct origin *origin, const char *columns, const struct extent *extent,
		    const struct file_tables **out, struct error *err);

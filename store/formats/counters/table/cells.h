/*
 * Turns the cells of a table's metrics into values. It learns the decimal mark from the first
 * number that shows it, follows the units that cells carry, and warns of what is no number.
 */
#pragma once

#include "formats/counters/monotonic_check.h"
#include "formats/counters/table/columns.h"
#include "parse/number_read.h"

/* Set the first four members; the rest starts as zero. */
struct cell_writer {
	struct counters *counters;
	struct sink *sink;
	char delimiter;
	char decimal; /* the file's decimal mark, or 0 while no number has shown it */
	bool guessed; /* a number was read before any told the decimal mark */
	bool warned_of_mark;
	struct monotonic_check monotonic;
};

/* As cell_write(), without its short cut. */
void cell_write_any(struct cell_writer *w, struct table_column *column, struct slice cell,
		    bool total);

/* Adds a cell to the current sample. `total` says that its row sums up the other rows. */
static inline void cell_write(struct cell_writer *w, struct table_column *column, struct slice cell,
			      bool total)
{
	struct number number;

	/* Nearly every cell is some digits, perhaps with the decimal mark that is known by now. */
	if (!total && !column->flags && number_read_digits(cell, w->decimal, &number))
		counters_number(w->counters, column->id, &number);
	else
		cell_write_any(w, column, cell, total);
}

#include "formats/counters/table/cells.h"

enum { UNITS_PER_COLUMN = 64, QUOTED_BYTES = 60 };

/*
 * For a file that has not shown its decimal mark: semicolons between the cells suggest a decimal
 * comma.
 */
static char likely_mark(const struct cell_writer *w, struct slice cell)
{
	return w->delimiter == ';' && slice_has(cell, ',') ? ',' : '.';
}

/* Takes the file's decimal mark from the first number that shows it. */
static enum cell_kind read_undecided(struct cell_writer *w, struct slice cell,
				     struct number_reading *out)
{
	enum cell_kind kind = number_read(cell, likely_mark(w, cell), out);
	bool marked = slice_has(cell, ',');

	if (kind == CELL_MISSING || (!marked && !slice_has(cell, '.')))
		return kind;
	if (kind == CELL_NUMBER && out->ambiguous) {
		w->guessed = true;
		if (!w->warned_of_mark && (marked || w->delimiter == ';')) {
			sink_warn(w->sink,
				  "%.*s is ambiguous, and no number before it shows the decimal "
				  "mark; "
				  "read with a decimal %s. Save the table without digit grouping, "
				  "or with another number of decimals",
				  FMT(cell), likely_mark(w, cell) == '.' ? "point" : "comma");
			w->warned_of_mark = true;
		}
		return kind;
	}
	w->decimal = number_decimal_mark(cell);
	if (w->decimal == ',' && w->guessed)
		sink_warn(w->sink,
			  "%.*s shows that the decimal mark is a comma; ambiguous numbers above "
			  "it, such as 1.234, may have been misread",
			  FMT(slice_head(cell, QUOTED_BYTES)));
	return w->decimal ? number_read(cell, w->decimal, out) : kind;
}

static void refuse_cell(struct cell_writer *w, const struct table_column *column, uint32_t metric,
			struct slice cell)
{
	sink_warn(w->sink, "column %s: \"%.*s\" %s; counted as missing", column->name,
		  FMT(slice_head(cell, QUOTED_BYTES)),
		  number_decimal_mark(cell) ? "has another decimal mark than the rest of the file"
					    : "is not a number");
	counters_missing(w->counters, metric, slice_head(cell, QUOTED_BYTES));
}

/* Makes `unit` the one that the column's cells have, unless they have had too many. */
static bool use_unit(struct cell_writer *w, struct table_column *column, struct slice unit)
{
	if (slice_eq(unit, buf_slice(&column->cell_unit)))
		return true;
	if (column->unit_count >= UNITS_PER_COLUMN && !number_is_unit(unit))
		return false;

	uint32_t id = counters_name(w->counters, (struct metric){ slice_of(column->name), unit });

	column->unit_count += id > column->cell_id && !number_is_unit(unit);
	column->cell_id = id;
	buf_set(&column->cell_unit, unit);
	return true;
}

static void check_count(struct cell_writer *w, struct table_column *column, struct number number)
{
	if (number.digits >= 0) {
		if (column->flags & METRIC_CUMULATIVE)
			monotonic_check(&w->monotonic, w->sink, column->id, slice_of(column->name),
					number);
	} else if (!column->warned_of_sign && number_trim(number).exponent >= 0 &&
		   sink_listens(w->sink)) {
		column->warned_of_sign = true;
		if (column_is_count(column))
			sink_warn(w->sink,
				  "column %s has a negative count, the first on this line; "
				  "it is kept as it is",
				  column->name);
	}
}

void cell_write_any(struct cell_writer *w, struct table_column *column, struct slice cell,
		    bool total)
{
	struct number_reading reading;
	enum cell_kind kind = w->decimal ? number_read(cell, w->decimal, &reading)
					 : read_undecided(w, cell, &reading);

	if (kind == CELL_NUMBER && !total)
		check_count(w, column, reading.number);
	if (kind == CELL_NUMBER && reading.unit.len && !use_unit(w, column, reading.unit))
		kind = CELL_TEXT;

	/* A cell without a number goes with those around it. */
	bool own_unit =
		kind == CELL_NUMBER ? reading.unit.len : column->cell_unit.len && !*column->unit;
	uint32_t metric = own_unit ? column->cell_id : column->id;

	if (total && kind != CELL_NUMBER)
		return;
	if (total)
		metric = counters_name(
			w->counters,
			(struct metric){ slice_of(column->name),
					 own_unit ? reading.unit : slice_of(column->unit),
					 METRIC_TOTAL });
	if (kind == CELL_NUMBER)
		counters_number(w->counters, metric, &reading.number);
	else if (kind == CELL_MISSING)
		counters_missing(w->counters, metric, cell);
	else
		refuse_cell(w, column, metric, cell);
}

/* What each column of a table of counters is called, and what it holds. */
#pragma once

#include "base/intern.h"
#include "formats/counters/writer.h"
#include "formats/date_order.h"
#include "parse/table_sniff.h"

enum column_role {
	ROLE_OPEN, /* no cell has shown it yet */
	ROLE_METRIC,
	ROLE_UNUSED,
	ROLE_LABEL,
	ROLE_HOST,
	ROLE_JOB,
	ROLE_TIME,
};

/* Of several columns of times, the surest gives the row's. */
enum sureness { TIME_UNREAD, TIME_DOUBTFUL, TIME_LOCAL, TIME_ZONED };

struct table_column {
	enum column_role role;
	bool unnamed;
	bool warned_of_sign;
	unsigned flags; /* of its metric */
	char *name;
	char *unit;  /* from the header; may be empty */
	uint32_t id; /* the writer's, for that name and unit */
	/* The unit that its cells had last, and its id with that. */
	struct buf cell_unit;
	uint32_t cell_id, unit_count;
	/* How many cells were of each kind, while the role is open. */
	uint32_t numbers, texts, times;
	bool serial; /* its first number is 0 or 1 */
	/* What its first numbers do, by which those of devices are told from measurements. */
	struct {
		uint64_t first, last;
		bool rose, stayed, returned, strayed;
	} steps;
	bool precedes_clock, takes_clock; /* `date` before `time`; and a cell had only the day */
	struct date_orders orders;
	enum sureness sureness;
};

struct columns {
	VEC(struct table_column) list;
	struct interner header; /* its cells as they were written */
	VEC(uint32_t) order;    /* their numbers in `header` */
	bool taken[ROLE_TIME + 1];
};

void columns_release(struct columns *c);
/* Starts again with a header. Its row of units, and `define` for each column, may be NULL. */
void columns_define(struct columns *c, const struct csv_row *header, const struct csv_row *units,
		    struct counters *writer, void (*define)(struct table_column *));
/* Whether the row is the header again. */
bool columns_repeat(const struct columns *c, const struct csv_row *row);

/* Counts a row's cells as evidence of the roles that are open. */
void columns_observe(struct columns *c, const struct csv_row *row, const struct file_info *file);
/* Gives a role to each column for which there is evidence. */
void columns_settle(struct columns *c);
/* Whether its name is that of a count, which cannot be negative. */
bool column_is_count(const struct table_column *column);
/* Reads a cell as a time. False for a date whose order is in doubt, such as 05/06/07. */
bool column_read_time(struct slice cell, int64_t *time);
/* The time of a row, from this column and perhaps the next. Returns how many cells it took. */
size_t column_read_row_time(const struct table_column *column, const struct csv_row *row,
			    size_t index, struct sink *sink, int64_t *time);

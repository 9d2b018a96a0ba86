/* The columns of the tables that sinfo and `sacctmgr show event` print, and the cells of a row. */
#pragma once

#include "parse/csv_row.h"

/* The columns that we read. */
enum node_column { CELL_NODES, CELL_STATE, CELL_REASON, CELL_START, CELL_END, CELL_SINCE, CELLS };

enum { NODE_COLUMNS = 64 };

struct node_columns {
	size_t count;      /* 0 until there is a header */
	int index[CELLS];  /* among all columns; or -1 */
	char delimiter;    /* 0 if spaces part the cells */
	bool ends_in_pipe; /* as the rows of `sacctmgr -p` do */
	bool is_ruled;     /* each column has a fixed width, which a line of dashes has shown */
	struct {
		size_t start, end;
	} places[NODE_COLUMNS]; /* of each name or rule in its line */
};

/* Whether it is a table of sacctmgr, and not of sinfo. */
static inline bool columns_are_events(const struct node_columns *columns)
{
	return columns->index[CELL_START] >= 0;
}

/* Each leaves `columns` alone and returns false unless the line is such a header, or its rule. */
bool node_columns_from_header(struct node_columns *columns, struct slice line);
bool node_columns_take_rule(struct node_columns *columns, struct slice line);

/* Zero is empty. One is used for row after row. */
struct node_row {
	struct slice cells[CELLS]; /* empty where the table has no such column */
	struct csv_row all;
	struct buf reason;
};

void node_row_release(struct node_row *row);

/*
 * Splits a line, or returns false if it has the wrong number of cells. Between spaces, the reason
 * takes all words that are left over. With `by_place`, each word goes to the name above it instead,
 * which allows for empty cells and for times with spaces.
 */
bool node_row_split(struct node_row *row, const struct node_columns *columns, struct slice line,
		    bool by_place);

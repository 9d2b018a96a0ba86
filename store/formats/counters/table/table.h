/*
 * store/formats/counters/table reads tables with a row for each sample, such as a CSV from a script
 * or a spreadsheet. detect.h decides whether a file is one, and where the names of its columns come
 * from. columns.h gives each column a role from its name and its cells, such as the time, the host,
 * a label or a metric. table.c then writes each row as a sample (../writer.h), and cells.h its
 * values. A tool whose columns are known, as in ldms.c, supplies a dialect (this file), and
 * in_output.c finds a table among a program's other lines.
 */
#pragma once

#include "formats/counters/table/columns.h"
#include "formats/reader.h"

extern const struct reader table_reader;

struct table_dialect {
	const char *format;
	/* Optional: gives a column its role or flags by its name. */
	void (*define)(struct table_column *column);
	/* Optional: for a tool with a spelling of its own. */
	bool (*read_time)(struct slice cell, int64_t *time);
	const char *no_job; /* what the column of jobs holds outside any */
};

/* The open(), close() and read() of a reader. The dialect must outlive the state. */
void *table_open_as(const struct table_dialect *dialect, struct slice head,
		    const struct file_info *file);
void table_close(void *state);
size_t table_read(void *state, const struct window *window, struct sink *sink);

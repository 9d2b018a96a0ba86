/* Decides whether a file is a table of counters, and where its columns get their names. */
#pragma once

#include "formats/reader.h"
#include "parse/table_sniff.h"

enum table_naming {
	NAMED_NOWHERE, /* it is no table */
	NAMED_BY_HEADER,
	NAMED_BY_OPTION,
	NAMED_OVER_HEADER, /* by --columns, though it has a header of that width */
	NAMES_LACKING,     /* rows of numbers, and neither a header nor --columns fits them */
};

/* Splits a file's head into lines, and tells whether it is a table whose lines end in CR alone. */
bool table_lines(line_list *out, struct slice head);
enum table_naming table_detect(const line_list *lines, const struct file_info *file,
			       struct table_layout *out);
int table_probe(const struct file_head *head, const struct file_info *file);
/* Splits what --columns says; without it, the row has no cells. */
void table_given_names(const struct file_info *file, struct csv_row *out);
/* Whether a line has a word that the header of a table of counters would. */
bool header_names_counter(struct slice line);

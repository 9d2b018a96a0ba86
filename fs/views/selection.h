/*
 * fs/views/ defines every file and directory of the tree, each as a node_type (fs/node.h), starting
 * from root.c. Views format what store/ works out. Subfolders have the keys, and the views of jobs,
 * metrics and search; the files here are those of a selection.
 *
 * A selection is a directory that stands for a set of lines, such as by-host/cn04/by-level/error.
 * Its path has given it a query (keys/key.h), and its files are the rows of `selection_files`. Each
 * calls node_selection() for the lines, which runs the query once for all of them. A small file,
 * such as `count` or a table, then writes its whole text. A file with a row for each line, such as
 * `lines` or `events`, only measures its rows, and writes them as they are read (rows.h). cells.h,
 * screen.h and svg.h keep users' text safe in tables, terminals and charts.
 */
#pragma once

#include "fs/node.h"
#include "query/selection.h"

extern const struct node_type selection_type, lines_type, count_type;
extern const struct node_type timeline_type, events_type, events_json_type;
extern const struct node_type summary_type, histogram_type, scores_type, anomalies_type;

/* The lines that a node stands for, held for the caller. Its files share one answer. */
int node_selection(const struct node *node, struct selection **out, struct error *err);

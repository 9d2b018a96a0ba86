/*
 * nodes/: a directory that stands for some nodes in some period. Each of its files shows the survey
 * that its filter chooses (store/nodes/survey.h).
 */
#pragma once

#include "fs/node.h"
#include "nodes/survey.h"

extern const struct node_type nodes_dir;
extern const struct node_type nodes_summary_type, nodes_table_type, outages_type, faults_type;
extern const struct node_type nodes_timeline_type;

/* The survey of a directory's filter, held for the caller. */
int directory_survey(const struct node *dir, struct node_survey **out, struct error *err);

/* If the directory is by-host/NAME of a node, appends what its row of table.tsv says. */
int summary_add_node(const struct node *dir, struct buf *out, struct error *err);

/* The picture of timeline.svg, without a title, as an element of a page. */
void nodes_timeline_draw(struct buf *out, const struct node_survey *survey, size_t most_rows);

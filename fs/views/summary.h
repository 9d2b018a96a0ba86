/*
 * The sections of a `summary`, for any directory that stands for lines. Each starts with an empty
 * row and writes nothing if it has nothing to say. They depend on the selected lines alone.
 */
#pragma once

#include "fs/views/histogram.h"
#include "fs/views/selection.h"

struct summary {
	struct selection *selection;
	struct histogram histogram; /* its groups have the levels, hosts, sources and templates */
};

void summary_release(struct summary *s);
#define AUTO_SUMMARY AUTO(summary_release) struct summary

/* Counts the node's lines into `s`, which starts as zero. */
int summary_count(struct summary *s, const struct node *node, struct error *err);

/* How many lines, their span and their levels. */
void summary_add_totals(const struct summary *s, struct buf *out);
void summary_add_chart(const struct summary *s, struct buf *out);
/* The hosts, sources and templates with most lines. */
int summary_add_leaders(const struct summary *s, struct buf *out, struct error *err);
/* The earliest line, and the earliest of the worst level. */
int summary_add_examples(const struct summary *s, struct buf *out, struct error *err);
void summary_add_names(const struct entry *entries, struct buf *out);
/* The same for a directory of jobs, nodes or values, and then its keys. */
void summary_add_choices(const struct node_type *dir, struct buf *out);

enum { CHART_WIDTH = 64 };

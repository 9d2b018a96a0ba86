/*
 * What scaling/ and compare/ list. They take any label, and list those that lead somewhere among
 * the chosen values, so that the shell can complete them.
 */
#pragma once

#include "base/intern.h"
#include "fs/node.h"

/* Numbers within the texts count by their size. */
int list_in_order(struct rendering *rendering, enum node_kind kind, const struct interner *texts,
		  struct error *err);

/* LABEL.tsv and LABEL.svg, for each setting that takes several amounts. */
int scaling_list(const struct node *dir, struct rendering *rendering, struct error *err);
/* NAME=VALUE wherever the label has another value to set it against; in a run, the other runs too.
 */
int compare_list(const struct node *dir, struct rendering *rendering, struct error *err);

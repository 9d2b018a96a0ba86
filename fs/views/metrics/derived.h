/* A run's derived.tsv, summary and compare/. */
#pragma once

#include "fs/node.h"
#include "metrics/comparison.h"

extern const struct node_type run_derived_file, run_summary_file, run_compare_dir,
	label_compare_dir;

/* Writes the table of compare/, with side 0 as a and side 1 as b. */
int comparison_write(struct rendering *rendering, const struct comparison *c, struct error *err);
/* A cell with so many significant digits, or NA if the number is not finite. */
void put_rounded_cell(struct buf *out, double value, int digits);

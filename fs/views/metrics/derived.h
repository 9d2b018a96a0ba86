/* A run's derived.tsv, summary and compare/. */
#pragma once

#include "fs/node.h"
#include "metrics/profile.h"

extern const struct node_type run_derived_file, run_summary_file, run_compare_dir;

/* Writes the table `metric unit a b ratio`, where ratio is b / a. */
int comparison_write(struct rendering *rendering, struct profile *a, struct profile *b,
		     struct error *err);

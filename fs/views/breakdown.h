/* A selection's lines by the values of one key: as that key's listing, and as a table. */
#pragma once

#include "fs/node.h"

struct breakdown;
extern const struct breakdown host_breakdown, level_breakdown, day_breakdown, source_breakdown,
	template_breakdown;

/* Lists the values that have lines within the directory's selection. */
int breakdown_list(const struct breakdown *breakdown, const struct node *dir,
		   struct rendering *rendering, struct error *err);

/* The entry's `row` is a breakdown. */
extern const struct node_type breakdown_type;
extern const struct node_type token_counts_type;

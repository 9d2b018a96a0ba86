/* The views of a selection's fields: `fields.tsv` and `per/`. The key is in keys/field.c. */
#pragma once

#include "fs/node.h"

extern const struct node_type field_names_type, per_type;

/* Whether it is like `cpus>2`, `cpus<=2` or `state!=x`, which by-field refuses. */
bool is_field_comparison(struct slice text);
/* Lists the names of the fields in a directory's selection. */
int field_names_list(const struct node *dir, struct rendering *rendering, struct error *err);

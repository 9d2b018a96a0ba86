/* `changes.tsv`: how a selection differs from the same keys in the week before. */
#pragma once

#include "fs/node.h"

extern const struct node_type changes_type;

/* The top changes, as a section of the `summary` that this node is. */
int summary_add_changes(const struct node *node, struct buf *out, struct error *err);

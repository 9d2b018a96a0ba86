/* The files that show WordPieces. */
#pragma once

#include "fs/node.h"

extern const struct node_type pieces_type, vocabulary_type;

/* For what exists only once `learn` has run: a key's exists(), and an entry's enter(). */
int learned_exists(const struct node *dir, struct error *err);
int enter_if_learned(const struct node *dir, struct node *child, struct error *err);

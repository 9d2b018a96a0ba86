/* search/WORDS/: tables of what matches some words, best first. */
#pragma once

#include "fs/node.h"

/* The data of search/WORDS/ and of its files. Nothing is in a list twice, and none is empty. */
struct search_words {
	struct shared shared;
	struct interner words;  /* folded, as they stand between + and spaces: `out-of-memory` */
	struct interner tokens; /* of those: `out`, `of`, `memory` */
	struct interner stems;  /* of those: `out`, `of`, `memori` */
};

extern const struct node_type search_dir;

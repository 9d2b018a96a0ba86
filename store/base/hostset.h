/* A set of hosts' names, gathered from host lists. Zero is empty. */
#pragma once

#include "base/intern.h"

struct hostset {
	struct interner names;
	VEC(struct slice) sorted;
};

void hostset_release(struct hostset *set);
/* A list that is malformed adds nothing. */
void hostset_add_list(struct hostset *set, struct slice list);
/* Fills `sorted`, which is valid until the next name is added. */
void hostset_sort(struct hostset *set);
/* Appends it as a host list. */
void hostset_print(struct buf *out, struct hostset *set);

/* From a scheduler's names for nodes to the store's hosts: cn04 is also cn04.example.org. */
#pragma once

#include "db/store.h"

/* How many nodes a list has; 0 if it is malformed, which its reader has warned of. */
size_t node_list_count(struct slice list);

/* The name without its domain. An address stays whole. */
struct slice node_short_name(struct slice name);

/* The hosts that have a domain, by their short names. Shared. */
struct long_names *long_names_of(const struct snapshot *snapshot);
/* Sets the mark of each that has this short name, and tells whether there is one. */
bool long_names_mark(const struct long_names *names, struct slice name, uint8_t *marks);

/* Calls visit() for each host of the snapshot that is one of the list's nodes, until it fails. */
int nodes_each_host(const struct snapshot *snapshot, struct slice list,
		    int (*visit)(uint32_t host, void *context, struct error *err), void *context,
		    struct error *err);

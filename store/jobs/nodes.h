/*
 * From a scheduler's names for nodes to the store's hosts. The lines of cn04 are also those whose
 * host is cn04.example.org, or a list such as cn[01-08].
 */
#pragma once

#include "db/store.h"

/* How many nodes a list has; 0 if it is malformed, which its reader has warned of. */
size_t node_list_count(struct slice list);

/*
 * An index from a node's name to the hosts that stand for it: those with a domain, and the lists
 * that it is in. It is a shared object.
 */
struct host_aliases *host_aliases_of(const struct snapshot *snapshot);
/* Sets the mark of each host that this name leads to, and tells whether there is one. */
bool host_aliases_mark(const struct host_aliases *aliases, struct slice name, uint8_t *marks);

/*
 * Calls visit() for each host of the snapshot that is one of the list's nodes, until it fails. A
 * host may come more than once.
 */
int nodes_each_host(const struct snapshot *snapshot, struct slice list,
		    int (*visit)(uint32_t host, void *context, struct error *err), void *context,
		    struct error *err);

/* The same for a caller that has the aliases already. */
int aliases_each_host(const struct snapshot *snapshot, const struct host_aliases *aliases,
		      struct slice list,
		      int (*visit)(uint32_t host, void *context, struct error *err), void *context,
		      struct error *err);

/*
 * Slurm's host lists, such as `login,g[001,003-008]-ib,r[1-2]n[09-10]`. Commas or spaces part the
 * names, and a range's numbers are padded to the width of its first.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

#define HOSTLIST_LIMIT 1048576

/* Counts a list's names without expanding it. -EINVAL if it is malformed or past the limit. */
int hostlist_count(struct slice list, size_t *count, struct error *err);

/* Checks the list, then calls visit() for each name, in order and with repeats, until it fails. */
int hostlist_each(struct slice list,
		  int (*visit)(struct slice name, void *context, struct error *err), void *context,
		  struct error *err);

/* The order in which people count: n2 before n10. Only equal names give 0. */
int hostlist_compare(struct slice a, struct slice b);

/* Appends a list that expands to these names in this order. Sorted names give a short one. */
void hostlist_compress(struct buf *out, const struct slice *names, size_t count);

/*
 * Whether two names differ in at most one number, as r1n07 and r1n12 do. If so, `in_a` and `in_b`
 * point to that number in each. For equal names it is their last number.
 */
bool hostlist_differ(struct slice a, struct slice b, struct slice *in_a, struct slice *in_b);

/*
 * A line that is about several nodes has their list as its host. This is true for such a host. It
 * is false for a single name, and for a list that is too long to be worth expanding.
 */
bool host_is_list(struct slice host);

/* The name without its domain. An address stays whole. */
struct slice host_short_name(struct slice name);

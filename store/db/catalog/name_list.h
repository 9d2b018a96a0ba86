/* A list of names that only grows, such as the hosts: one value for each batch that added any. */
#pragma once

#include "base/intern.h"
#include "db/lmdb/env.h"

/* Replaces `out` by the names that follow the first `known`: one or more, each with its LF. */
int name_list_get(struct txn *txn, enum space space, uint64_t known, struct buf *out,
		  struct error *err);
/* Adds to `names` until it has at least `count`. */
int name_list_load(struct txn *txn, enum space space, uint64_t count, struct interner *names,
		   struct error *err);
/* Puts the names past the first `*stored`, and counts them. */
void name_list_put(struct changes *changes, enum space space, const struct interner *names,
		   uint64_t *stored);

/*
 * What `seal --before` copies: the lines that expire (expiry.h), and the lines without a time in
 * their tables, such as headers, which a rebuild needs to read them.
 */
#pragma once

#include "db/store.h"
#include "upkeep/expiry.h"

/* Makes all other lines dead, as store_drop_lines() does. The store is pinned. */
int archive_drop_the_rest(struct store *store, const struct expiry *expiry, struct error *err);

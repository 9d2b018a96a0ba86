/* This machine's accounts, through NSS. Any thread may call. */
#pragma once

#include "base/slice.h"

/* Root needs no job to read anything, so its uid also stands for "nobody in particular". */
enum { NO_OWNER = 0 };

/* An answer of NSS is kept for as long as this stays the same, which is at most a minute. */
int64_t accounts_epoch(void);

/*
 * The account that a record means by a name and a uid, either of which may be missing (empty,
 * negative). NO_OWNER if they disagree, if a cut name has no uid, or if NSS fails.
 */
uint32_t account_find(struct slice name, int64_t uid);

/* By name or number. */
bool group_find(struct slice name, uint32_t *gid);

/* A checksum comes last, when lines that it does not vouch for may be committed already. */
#pragma once

#include "ingest/session.h"

/* Removes the feed's lines after its source's line `last_good`, and puts its earlier record back.
 */
int withdraw(struct session *s, const struct feed *feed, struct source_file before,
	     uint64_t last_good);

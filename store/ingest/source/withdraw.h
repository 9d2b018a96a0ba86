/*
 * Takes back the lines of a damaged compressed file. Its checksum comes at its end, so some of them
 * may be committed by the time that it fails.
 */
#pragma once

#include "ingest/session.h"

/*
 * Removes the feed's lines after the source's line `last_good`, and restores the file's earlier
 * record.
 */
int withdraw(struct session *s, const struct feed *feed, struct source_file before,
	     uint64_t last_good);

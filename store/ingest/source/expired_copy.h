/* Knows an older copy of a file that has lost lines to expiry. */
#pragma once

#include "db/catalog/expired_marks.h"
#include "db/catalog/source.h"
#include "ingest/decode/input.h"

/*
 * 1 if the whole input is the start of that file: it has the stored lines and the marked ones in
 * order, and others only where lines have expired. Leaves the input anywhere.
 */
int is_expired_copy(const struct snapshot *snapshot, const struct source *source, uint32_t file,
		    const struct expired *expired, struct input *in, struct error *err);

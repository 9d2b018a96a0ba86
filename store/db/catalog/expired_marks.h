/*
 * What is known of a file's expired lines: enough to tell an older copy of the file from another
 * one that starts with the same line, as two tables with one header do.
 */
#pragma once

#include "db/lmdb/env.h"
#include "db/snapshot/snapshot.h"

/* Zero is empty. */
struct expired {
	uint64_t lines;
	/* Marks for the 1st, 2nd, 4th, 8th... line that expired, in order of number. */
	VEC(struct expired_mark {
		uint64_t number; /* in the source */
		uint32_t hash;
	}) marks;
};

void expired_release(struct expired *expired);
/* `out` starts as zero, and stays so if no line of the file has expired. */
int expired_get(const struct snapshot *snapshot, uint32_t source, uint32_t file,
		struct expired *out, struct error *err);

/* Counts an expired line. If this returns true, pass the line with its LF to expired_mark(). */
bool expired_count(struct expired *expired, uint64_t number);
void expired_mark(struct expired *expired, uint64_t number, struct slice line);

static inline uint32_t expired_hash(struct slice line)
{
	return (uint32_t)slice_hash(line, 0);
}

struct db_key expired_key(uint32_t source, uint32_t file);
void expired_put(struct changes *changes, uint32_t source, uint32_t file,
		 const struct expired *expired);

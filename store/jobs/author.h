/*
 * Whose text a line is, from the origin of its file. Two things follow from that:
 *
 * - The site's files say what happened to a job and whose it is. What an ordinary user's file says
 *   of a job counts only where they are silent (hearsay.h).
 * - On a mount that users share, a job holds only text that its owner may read (withhold.h). Code
 *   that finds lines or values for a job in another way than by its claims, such as by host and
 *   time, must ask job_gate_admits() (owner.h).
 */
#pragma once

#include "db/snapshot/snapshot.h"

struct author {
	uint32_t uid; /* or OWNER_UNKNOWN */
	bool is_site;
	/*
	 * Its file may go to whoever owns the job that it is named after: everyone could read it,
	 * or it is the site's and was put there to be read.
	 */
	bool is_public;
	uint32_t source, file; /* that the line is in */
	bool was_readable;     /* everyone could read its file where it lay */
};

/* Whether the line may count for a job of this user. */
static inline bool author_suits(struct author author, uint32_t owner)
{
	return author.is_site || (owner && author.uid == owner);
}

enum { HELD_SEGMENTS = 8 };

/* Set `snapshot`; the rest starts as zero. It serves one thread. */
struct author_finder {
	const struct snapshot *snapshot;
	struct segment_authors *held[HELD_SEGMENTS];
	unsigned loads;
};

void author_finder_release(struct author_finder *finder);
/* Of the store's line with this number. It notes no input of the mtime. */
int author_of(struct author_finder *finder, uint64_t line, struct author *out, struct error *err);

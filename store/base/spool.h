/*
 * Bytes that are written once and then read anywhere, in bounded memory: past a few megabytes they
 * move to an unlinked file in $TMPDIR. Zero is empty. Once written, any thread may read.
 */
#pragma once

#include "base/buf.h"
#include "base/temp.h"

struct spool {
	struct buf tail; /* writers append here, and call spool_drain() now and then */
	uint64_t spilled;
	int fd; /* open once `spilled` is not 0 */
};

void spool_release(struct spool *s);
/* Moves the tail to the file if it has grown large. */
int spool_drain(struct spool *s, struct error *err);
/* When all is written: moves the tail to the file if that can be done, and frees its memory. */
void spool_park(struct spool *s);
/* Reads exactly n bytes, which must exist. */
int spool_read(const struct spool *s, uint64_t offset, void *out, size_t n, struct error *err);

static inline uint64_t spool_size(const struct spool *s)
{
	return s->spilled + s->tail.len;
}

/* What to charge a cache for it. */
static inline size_t spool_cost(const struct spool *s)
{
	return s->tail.cap;
}

/* A hash of all its bytes. */
int spool_digest(const struct spool *s, uint64_t *digest, struct error *err);

/*
 * Reads a large content from some offset to its end on two threads. It is cut into stripes, and the
 * caller and a spare thread each render whichever is next, so neither waits while there is work.
 */
#pragma once

#include "fs/node.h"

enum { NARROW_STRIPE = 128 << 10, STRIPE = 256 << 10 };

struct read_ahead;

/* Borrows the content. Stripes that are as wide as the reads reach the reader without a copy. */
struct read_ahead *read_ahead_start(const struct content *content, uint64_t offset, size_t width);
/* Has the spare thread begin before the first stripe is asked for. */
void read_ahead_begin(struct read_ahead *a);
void read_ahead_stop(struct read_ahead *a);

/* Where the next stripe starts. */
uint64_t read_ahead_offset(const struct read_ahead *a);
/*
 * Appends the next stripe to `out`, and gives 1. If `out` was empty, *skipped bytes come before the
 * stripe. Gives 0 at a very long row, which the caller must fill itself. `state` is the caller's
 * own state for the content. After 0 or a failure, call read_ahead_stop().
 */
int read_ahead_next(struct read_ahead *a, void *state, struct buf *out, size_t *skipped,
		    struct error *err);

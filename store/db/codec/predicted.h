/*
 * Codes a list of numbers by what came before in it. Each number is a step: a literal, the same as
 * the number so far back, or one more than that; or the last step is taken again so many times. So
 * repeats, cycles and counters that take turns all cost little. A step's kind and the magnitude of
 * its amount are one Huffman symbol, and the amount's low bits follow as they are.
 *
 * Such a list can be read only from its start, at a few nanoseconds a number. Callers use it where
 * it saves enough over a fixed number of bits for each.
 */
#pragma once

#include "base/wire.h"

enum { MOST_PREDICTED = 16384 };

/* Appends from 1 to MOST_PREDICTED values, unless they would take `limit` bytes or more. */
bool predicted_put(struct buf *out, const uint64_t *values, size_t count, size_t limit);
/*
 * Gets the first `count` values, at least one. TEXT_SLACK bytes after `in` may be read. Returns
 * false if the input is damaged.
 */
bool predicted_get(struct slice in, uint64_t *values, size_t count);

/*
 * Sorts any number of key and value pairs by the bytes of their keys, in bounded memory. Equal
 * keys keep their order. Add everything, then read with sorter_next().
 */
#pragma once

#include "base/alloc.h"
#include "base/error.h"
#include "base/slice.h"

struct sorter;

/* Beyond about `memory` bytes, sorted runs go to a temporary file. */
struct sorter *sorter_new(size_t memory);
#define SORTER_MEMORY ((size_t)16 << 20)
void sorter_free(struct sorter *s);
DEFINE_AUTO(struct sorter, sorter_free);

int sorter_add(struct sorter *s, struct slice key, struct slice value, struct error *err);
/* 1 and the next pair, valid until the next call; 0 at the end. */
int sorter_next(struct sorter *s, struct slice *key, struct slice *value, struct error *err);

/* slice_hash() for long texts, on processors with AVX2. */
#pragma once

#include "base/slice.h"
#include "base/vectorised.h"

/* Gives the same as slice_hash(). */
uint64_t slice_hash_avx2(struct slice s, uint64_t seed);

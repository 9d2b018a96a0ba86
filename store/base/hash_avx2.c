#include "base/hash_avx2.h"

#ifdef HAVE_AVX2_PATH
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(AVX2, apply_to = function)
#else
#pragma GCC target("avx2")
#endif

#define XXH_VECTOR XXH_AVX2
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t slice_hash_avx2(struct slice s, uint64_t seed)
{
	return XXH3_64bits_withSeed(s.ptr, s.len, seed);
}

#ifdef __clang__
#pragma clang attribute pop
#endif
#endif

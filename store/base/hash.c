/* slice_hash(). xxHash picks its vectors when it is compiled, so long input has its own copy. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/hash_avx2.h"

uint64_t slice_hash(struct slice s, uint64_t seed)
{
#ifdef HAVE_AVX2_PATH
	if (s.len > XXH3_MIDSIZE_MAX && cpu_has_avx2())
		return slice_hash_avx2(s, seed);
#endif
	return XXH3_64bits_withSeed(s.len ? s.ptr : "", s.len, seed);
}

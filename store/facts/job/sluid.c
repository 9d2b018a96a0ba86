#include "facts/job/sluid.h"

enum { DIGIT_BITS = 5, CLUSTER_SHIFT = 52 };

bool sluid_take(struct slice *in, int64_t *sluid)
{
	static const char digits[] = "0123456789abcdefghjkmnpqrstvwxyz";
	uint64_t bits = 0;

	if (in->len < SLUID_BYTES || to_lower(*in->ptr) != 's' ||
	    (in->len > SLUID_BYTES && is_word(in->ptr[SLUID_BYTES])))
		return false;
	for (size_t i = 1; i < SLUID_BYTES; i++) {
		const char *digit = memchr(digits, to_lower(in->ptr[i]), sizeof(digits) - 1);

		if (!digit || bits >> (64 - DIGIT_BITS))
			return false;
		bits = bits << DIGIT_BITS | (uint64_t)(digit - digits);
	}
	/* Every SLUID has a cluster and a time. Slurm prints zeros for a job that has none. */
	if (!(bits >> CLUSTER_SHIFT) || !(bits << (64 - CLUSTER_SHIFT)))
		return false;
	*sluid = (int64_t)bits;
	*in = slice_from(*in, SLUID_BYTES);
	return true;
}

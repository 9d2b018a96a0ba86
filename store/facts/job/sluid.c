#include "facts/job/sluid.h"

enum { DIGIT_BITS = 5, CLUSTER_SHIFT = 52 };

static const char digits[] = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";

void sluid_print(struct buf *out, int64_t sluid)
{
	buf_addc(out, 's');
	for (int i = SLUID_BYTES - 2; i >= 0; i--)
		buf_addc(out,
			 digits[(uint64_t)sluid >> (i * DIGIT_BITS) & ((1 << DIGIT_BITS) - 1)]);
}

bool sluid_take(struct slice *in, int64_t *sluid)
{
	uint64_t bits = 0;

	if (in->len < SLUID_BYTES || to_lower(*in->ptr) != 's' ||
	    (in->len > SLUID_BYTES && is_word(in->ptr[SLUID_BYTES])))
		return false;
	for (size_t i = 1; i < SLUID_BYTES; i++) {
		int upper = is_letter(in->ptr[i]) ? to_lower(in->ptr[i]) - 'a' + 'A' : in->ptr[i];
		const char *digit = memchr(digits, upper, sizeof(digits) - 1);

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

#include "ingest/source/text_hash.h"

#include <endian.h>

#include "base/alloc.h"

enum { BLOCK = 32 << 10 };

void text_hash_start(struct text_hash *h, uint64_t offset)
{
	*h = (struct text_hash){ .offset = offset, .is_partial = offset % BLOCK };
	XXH3_64bits_reset(&h->block);
}

uint64_t text_hash_value(const struct text_hash *h)
{
	uint64_t placed[] = { htole64(XXH3_64bits_digest(&h->block)), htole64(h->offset) };

	return h->sum + XXH3_64bits(placed, sizeof(placed));
}

void text_hash_add(struct text_hash *h, struct slice text)
{
	while (text.len) {
		size_t n = MIN(text.len, BLOCK - h->offset % BLOCK);

		XXH3_64bits_update(&h->block, text.ptr, n);
		text = slice_from(text, n);
		h->offset += n;
		if (h->offset % BLOCK)
			return;
		h->sum = h->is_partial ? 0 : text_hash_value(h);
		h->is_partial = false;
		XXH3_64bits_reset(&h->block);
	}
}

void text_hash_join(struct text_hash *h, const struct text_hash *part, struct slice text)
{
	text_hash_add(h, slice_head(text, -h->offset % BLOCK));
	if (h->offset == part->offset)
		return;
	h->block = part->block;
	h->sum += part->sum;
	h->offset = part->offset;
}

#include "db/segment/guess_blocks.h"

/* 0 if it is damaged. */
static uint64_t count_strings(struct scan *scan, uint32_t index)
{
	struct store *store = scan->snapshot->store;
	AUTO_DROP struct packed_block *block = block_new();
	struct error ignored;

	if (chunk_read(store, scan->segment, SECTION_BLOCKS, index, &block->text, &ignored) < 0 ||
	    chunk_read(store, scan->segment, SECTION_VARIABLES, index, &block->numbers, &ignored) <
		    0)
		return 0;
	return block_decode(block) ? block->count : 0;
}

/* Between two damaged blocks no string has a known number, so the first is given them all. */
void guess_block_starts(struct scan *scan)
{
	uint32_t blocks = scan->segment->sections[SECTION_BLOCKS].chunks;
	AUTO_FREE uint64_t *counts = xcalloc(blocks + 1, sizeof(*counts));
	uint64_t left = scan->segment->headers + scan->segment->messages;
	uint32_t first = 0;

	for (; first < blocks && (counts[first] = count_strings(scan, first)); first++)
		left -= counts[first];
	for (uint32_t i = blocks; i-- > first && (counts[i] = count_strings(scan, i));)
		left -= counts[i];
	counts[first] = left;
	scan->chunk.len = 0;
	for (uint32_t i = 0; i < blocks; i++) {
		put_uint(&scan->chunk, counts[i]);
		put_uint(&scan->chunk, UINT64_MAX);
		put_uint(&scan->chunk, UINT32_MAX);
		put_uint(&scan->chunk, 0);
	}
}

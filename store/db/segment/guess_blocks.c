#include "db/segment/guess_blocks.h"

/* 0 if it is damaged. */
static uint64_t count_strings(struct scan *scan, uint32_t index)
{
	struct store *store = scan->snapshot->store;
	struct error ignored;
	struct slice item;
	uint64_t count = 0;

	if (chunk_read(store, scan->segment, SECTION_BLOCKS, index, &scan->chunk, &ignored) < 0)
		return 0;
	for (struct slice rest = buf_slice(&scan->chunk); slice_cut(&rest, '\n', &item);)
		count++;
	if (chunk_read(store, scan->segment, SECTION_DIGITS, index, &scan->chunk, &ignored) < 0)
		return 0;
	for (struct wire families = { get_text(&(struct wire){ buf_slice(&scan->chunk) }) };
	     families.in.len;) {
		get_uint(&families); /* the single strings before it */
		count += get_uint(&families) - 1;
	}
	return count;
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
	}
}

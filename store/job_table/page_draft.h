/* Collects rows, and codes them as a page (page.h). */
#pragma once

#include "job_table/page.h"

/* Zero is empty. */
struct page_draft {
	uint32_t rows;
	VEC(int64_t) values[TABLE_COLUMNS];
	struct interner dictionaries[TABLE_TEXTS];
	struct buf ranges;
	uint64_t before[RANGE_MEMORY];
	uint64_t blocks_before[RANGE_MEMORY]; /* plus 1 */
	VEC(uint64_t) line_blocks;            /* in any order, and some more than once */
};

void page_draft_release(struct page_draft *draft);
void page_draft_add(struct page_draft *draft, const struct job_row *row);

/*
 * Appends the rows, which are whole jobs, to `bytes`, and empties the draft. The page is held for
 * the caller.
 */
struct job_page *page_draft_finish(struct page_draft *draft, struct page_bytes *bytes);

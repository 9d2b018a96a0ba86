/* For a repair: finds a segment's strings when the list of its blocks is damaged. */
#pragma once

#include "db/segment/segment_reader.h"

/* Replaces scan->chunk by one for SECTION_BLOCK_STARTS, made from the blocks themselves. */
void guess_block_starts(struct scan *scan);

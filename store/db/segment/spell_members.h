/*
 * Spells out many strings of one pattern, a variable at a time. That is about twice as quick as
 * spell_string() for each: the branches go the same way for all of them, and their digits are
 * worked out in vectors.
 */
#pragma once

#include "db/segment/block.h"

enum { MOST_MEMBERS = 256 };

/* Each of `at` has string_room(), and moves past its string's LF. The item's lists are loaded. */
void spell_members(const struct packed_block *block, const struct block_item *item,
		   const uint32_t *members, char **at, size_t count);

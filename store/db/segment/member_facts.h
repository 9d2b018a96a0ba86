/*
 * Some facts hold the id of a source, in their key or their value. This translates such ids from a
 * member's to the union's. A member's ids all shift alike, so keys keep their order.
 */
#pragma once

#include "db/snapshot/volume.h"

/* Translates the least and the greatest key that the segment's descriptor has for each table. */
void member_shift_bounds(const struct member *member, struct segment *segment);
/* Where to seek in the member for a key of the union: at that key, or not far before it. */
struct slice member_seek_key(const struct member *member, enum fact_table table, struct slice key,
			     struct buf *room);
/* Each gives the union's form, perhaps in `room`. False if the member has no such source. */
bool member_fact_key(const struct member *member, enum fact_table table, struct slice *key,
		     struct buf *room);
bool member_fact_value(const struct member *member, enum fact_table table, struct slice *value,
		       struct buf *room);

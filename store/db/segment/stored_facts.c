#include "db/segment/stored_facts.h"

int stored_fact_next(struct table_cursor *cursor, const struct snapshot *snapshot,
		     const struct segment *segment, enum fact_table table, struct fact *out,
		     struct error *err)
{
	int found = cursor->segment ? table_next(cursor, err)
				    : table_seek(cursor, snapshot->store, segment,
						 SECTION_FACTS + table, S(""), err);

	if (found <= 0)
		return found;

	struct wire value = { cursor->value };
	uint64_t line = get_uint(&value);

	if (value.bad || line >= segment->lines)
		return segment_damaged(snapshot->store, segment, err);
	*out = (struct fact){ buf_slice(&cursor->key), value.in, segment, (uint32_t)line };
	return 1;
}

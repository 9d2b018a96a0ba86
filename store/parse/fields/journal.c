/* `program` and `pid` for an entry of the journal, which has them under longer names. */
#include "parse/fields/kind.h"
#include "text/journal_entry.h"

static void found_if_string(struct field_walk *walk, struct slice name, struct json_value value)
{
	if (value.text.len && value.kind == JSON_KIND_STRING)
		field_found(walk, &(struct line_field){ name, value.text, slice_has(value.text, '\\') });
}

struct slice read_journal_fields(struct field_walk *walk, struct slice text)
{
	struct journal_members entry;

	if (*text.ptr == '{' && slice_find(text, S("__REALTIME_TIMESTAMP")) &&
	    journal_entry_read(text, &entry)) {
		found_if_string(walk, S("program"), entry.program);
		found_if_string(walk, S("pid"), entry.pid);
	}
	return text;
}

/* `program` and `pid`, as a syslog tag or the journal gives them, also within a wrapper. */
#include "fields/grammar/kind.h"
#include "formats/logs/layers/peel.h"

struct slice read_program_fields(struct field_walk *walk, struct slice text)
{
	if (walk->depth)
		return text;

	AUTO_PEELED peeled = line_peel(text);

	field_found_plain(walk, S("program"), peeled.program);
	field_found_plain(walk, S("pid"), peeled.pid);
	return text;
}

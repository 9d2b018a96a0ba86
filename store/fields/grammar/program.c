/* `program` and `pid`, as a syslog tag or the journal gives them, also within a wrapper. */
#include "fields/grammar/kind.h"
#include "formats/logs/layers/peel.h"

struct slice read_program_fields(struct field_walk *walk, struct slice text)
{
	walk->parser->may_have_program |= !walk->depth;
	if (walk->depth || walk->parser->skips_program)
		return text;

	AUTO_PEELED peeled = peeled_start(line_content(text));

	peel_all_layers(&peeled);
	field_found_plain(walk, S("program"), peeled.program);
	field_found_plain(walk, S("pid"), peeled.pid);
	return text;
}

bool field_may_be_program(struct slice name)
{
	return !name.len || slice_eq(name, S("program")) || slice_eq(name, S("pid"));
}

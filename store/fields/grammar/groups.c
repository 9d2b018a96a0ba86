/* The named groups of --line-regex. */
#include "fields/grammar/kind.h"
#include "text/regex.h"

struct slice read_group_fields(struct field_walk *walk, struct slice text)
{
	struct regex_run *run = walk->layout->regex;
	int matched = run ? regex_test(run, text, walk->err) : 0;
	const char *name;

	/* A line that passes a limit of the regex has no groups, and ingest has warned of it. */
	if (matched == -EINTR)
		walk->status = matched;
	for (size_t i = 0; matched > 0 && (name = regex_group_name(run, i)); i++) {
		struct line_field field = { slice_of(name), regex_group(run, text, name) };

		if (field.text.ptr)
			field_found(walk, &field);
	}
	return text;
}

/* Finds the longest plain text in each top-level alternative of a pattern. */
#include "text/regex.h"
#include "text/regex_syntax.h"

bool regex_literals(struct slice pattern, struct buf *out, bool *has_case)
{
	AUTO(regex_elements_release) struct regex_elements elements = { 0 };
	AUTO_BUF run = { 0 };
	AUTO_BUF longest = { 0 };
	int depth = 0;

	if (!regex_split(pattern, &elements))
		return false;
	*has_case = true;
	vec_each(e, &elements.list) {
		bool is_required = !depth && e->kind == ELEMENT_LITERAL && e->least;

		*has_case &= !(is_required && e->ignores_case);
		if (is_required)
			buf_addc(&run, slice_end(e->text)[-1]);
		if (is_required && e->most == 1)
			continue;
		if (run.len > longest.len)
			buf_set(&longest, buf_slice(&run));
		run.len = 0;
		depth += opens_group(e->kind) - (e->kind == ELEMENT_CLOSE);
		if (depth || (e->kind != ELEMENT_BAR && e->kind != ELEMENT_END))
			continue;
		if (!longest.len)
			return false;
		buf_add(out, buf_slice(&longest));
		buf_addc(out, '\n');
		longest.len = 0;
	}
	return true;
}

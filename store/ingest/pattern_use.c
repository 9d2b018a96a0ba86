#include "ingest/pattern_use.h"

#include "ingest/pipeline/pipeline.h"

void pattern_use_release(struct pattern_use *u)
{
	vec_release(&u->unmatched);
	free(u->example);
}

void pattern_use_add(struct pattern_use *u, const char *const *patterns,
		     const struct origin *origin)
{
	for (; !u->example && patterns && *patterns; patterns++)
		vec_push(&u->unmatched, *patterns);
	if (!u->unmatched.len)
		return;

	AUTO_FREE char *path = origin_pattern_path(origin);
	size_t kept = 0;

	vec_each(pattern, &u->unmatched)
		if (!name_pattern_fits(*pattern, slice_of(path)))
			u->unmatched.at[kept++] = *pattern;
	u->unmatched.len = kept;
	if (!u->example)
		u->example = TAKE(path);
}

/* It is no warning, as a script may give the same patterns for whatever files there are. */
void pattern_use_tell(struct pattern_use *u, struct ingest_report *report, bool may_get_more)
{
	vec_each(pattern, &u->unmatched)
		report_say(report, SEVERITY_NOTICE,
			   "--pattern '%s' matches none of the files%s, such as %s", *pattern,
			   may_get_more ? " so far" : "", u->example);
	u->unmatched.len = 0;
}

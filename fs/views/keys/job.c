#include "base/escape.h"
#include "db/facts.h"
#include "formats/jobs/mention.h"
#include "fs/views/selection.h"

static int job_parse(const struct node *dir, struct slice value, struct query **out,
		     struct error *err)
{
	AUTO_FREE VEC(uint64_t) lines = { 0 };
	AUTO_BUF key = { 0 };
	struct fact fact;
	uint64_t id;
	int found = 0;

	if (slice_to_u64(value, &id)) {
		mention_key(&key, id);

		AUTO(facts_close_p)
		struct facts *facts =
			facts_open(dir->snapshot, FACT_MENTION, buf_slice(&key), buf_slice(&key));

		while ((found = facts_next(facts, &fact, err)) > 0)
			vec_push(&lines, fact.segment->id + fact.line);
	}
	TRY(found);
	if (!lines.len)
		return error_set(err, ENOENT, "no job has the id \"%.*s\"", FMT(value));
	*out = query_listed_lines(TAKE(lines.at), lines.len);
	return 0;
}

static int job_list(const struct node *dir, struct page *page, struct error *err)
{
	AUTO(facts_close_p)
	struct facts *facts = facts_open(dir->snapshot, FACT_MENTION, S(""), S(""));
	AUTO_DROP struct selection *selection = NULL;
	AUTO_BUF last = { 0 };
	AUTO_BUF name = { 0 };
	struct fact fact;
	int found;

	TRY(node_selection(dir, &selection, err));
	while ((found = facts_next(facts, &fact, err)) > 0) {
		if (slice_eq(fact.key, buf_slice(&last)))
			continue;

		int selected =
			dir->query ? selection_has(selection, fact.segment, fact.line, err) : 1;

		TRY(selected);
		if (!selected)
			continue;
		buf_set(&last, fact.key);
		name.len = 0;
		buf_add_decimal(&name, mention_job(fact.key));
		TRY(page_list(page, NODE_DIR, buf_slice(&name), err));
	}
	return found;
}

const struct key job_key = {
	.name = "job",
	.example = "21",
	.summary = "lines that name the job",
	.listed = true,
	.parse = job_parse,
	.list = job_list,
};

#include "jobs/path_leads.h"

#include "base/mtime_inputs.h"
#include "base/wire.h"
#include "db/segment/chunk.h"
#include "facts/facts.h"
#include "facts/job/output_path.h"

struct lead_search {
	const struct snapshot *snapshot;
	key_visitor *visit;
	void *context;
};

/* The keys of SLUID_OF_JOB and PATH_OF_RECORD end in a job's. */
static int visit_side(const struct lead_search *s, enum path_side side, struct slice name,
		      struct error *err)
{
	AUTO_BUF prefix = { 0 };
	struct job_key key;
	struct fact fact;
	int found;

	buf_addc(&prefix, (char)side);
	buf_add(&prefix, name);
	if (side == PATH_OF_RECORD)
		put_fixed(&prefix, 0, PATH_HASH_BYTES);

	AUTO(facts_close_p)
	struct facts *facts =
		facts_open(s->snapshot, FACT_JOB_PATH, buf_slice(&prefix), buf_slice(&prefix));

	while ((found = facts_next(facts, &fact, err)) > 0) {
		if (fact.key.len < prefix.len + JOB_KEY_BYTES)
			return segment_damaged(s->snapshot->store, fact.segment, err);
		memcpy(key.bytes, slice_end(fact.key) - JOB_KEY_BYTES, JOB_KEY_BYTES);
		TRY(s->visit(&key, s->context, err));
	}
	return found;
}

int path_leads_follow(const struct snapshot *snapshot, struct slice path_key, key_visitor *visit,
		      void *context, struct error *err)
{
	enum { AFTER_HASHES = PATH_HASH_BYTES + PATH_START_BYTES + JOB_KEY_BYTES };
	const struct lead_search s = { snapshot, visit, context };
	struct slice name = slice_from(path_key, 1);
	int side = path_key.len ? *path_key.ptr : 0;
	MTIME_SKIM;

	if (side == SLUID_OF_LINE)
		return visit_side(&s, SLUID_OF_JOB, name, err);
	/* A later job takes the file from those before it. */
	if (side == PATH_OF_RECORD && name.len > AFTER_HASHES)
		return visit_side(&s, PATH_OF_RECORD, slice_head(name, name.len - AFTER_HASHES),
				  err);
	for (size_t len = (size_t)2 * PATH_HASH_BYTES; side == PATH_OF_FILE && len <= name.len;
	     len += PATH_HASH_BYTES)
		TRY(visit_side(&s, PATH_OF_RECORD, slice_head(name, len), err));
	return 0;
}

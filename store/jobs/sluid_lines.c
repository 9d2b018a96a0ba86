#include "jobs/sluid_lines.h"

#include "base/mtime_inputs.h"
#include "facts/job/output_path.h"

static int adopt_lines(struct claim_walk *walk, int64_t sluid, const struct claim *bearer,
		       struct error *err)
{
	AUTO_BUF key = { 0 };
	struct job_claim held;
	struct fact fact;
	int found;

	sluid_key(&key, SLUID_OF_LINE, sluid);

	AUTO(facts_close_p)
	struct facts *facts =
		facts_open(walk->snapshot, FACT_JOB_PATH, buf_slice(&key), buf_slice(&key));

	while ((found = facts_next(facts, &fact, err)) > 0) {
		TRY(claim_walk_decode(walk, &fact, &held, err));
		held.claim.id = bearer->id;
		held.claim.raw_id = bearer->raw_id;
		held.weight = held.author.is_site ? WEIGHT_FULL : WEIGHT_HEARSAY;
		vec_push(&walk->claims, held);
	}
	return found;
}

int sluid_lines_adopt(struct claim_walk *walk, struct error *err)
{
	AUTO_FREE VEC(int64_t) done = { 0 };
	MTIME_SKIM;

	for (size_t i = 0, count = walk->claims.len; i < count; i++) {
		for (int field = JOB_SLUID; field <= JOB_ORIGINAL_SLUID; field++) {
			int64_t sluid = walk->claims.at[i].claim.facts->numbers[field];
			bool is_new = is_known(sluid);

			vec_each(other, &done)
				is_new &= *other != sluid;
			if (!is_new)
				continue;

			struct claim bearer = walk->claims.at[i].claim;

			vec_push(&done, sluid);
			TRY(adopt_lines(walk, sluid, &bearer, err));
		}
	}
	return 0;
}

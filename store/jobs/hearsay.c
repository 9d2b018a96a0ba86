#include "jobs/hearsay.h"

#include <inttypes.h>

#include "db/snapshot/cached.h"
#include "jobs/owner.h"

struct kept_site_record {
	struct shared shared;
	struct site_record record;
};

static const struct job_claim *site_record_among(const struct claims *claims)
{
	vec_each(held, claims)
		if (claim_is_site_record(held))
			return held;
	return NULL;
}

/* Returns the number of keys that it read. */
static int seek_site_record(const struct claim_walk *walk, struct site_record *out,
			    struct error *err)
{
	AUTO(claim_walk_release) struct claim_walk scout = { 0 };
	int keys = 0;
	int found;

	claim_walk_open(&scout, walk->snapshot,
			slice_head(job_key_slice(&walk->key), JOB_NUMBER_BYTES));
	while ((found = claim_walk_read(&scout, err)) > 0) {
		const struct job_claim *held = site_record_among(&scout.claims);

		keys++;
		if (!held)
			continue;
		out->exists = true;
		out->is_of_part = held->claim.id.kind != PART_NONE;
		if (store_is_shared(walk->snapshot->store))
			out->owner = record_account(held->claim.facts);
		break;
	}
	return found < 0 ? found : keys;
}

/* Each task of a large array asks, so a long search is kept. */
int find_site_record(struct claim_walk *walk, struct error *err)
{
	enum { FEW_KEYS = 8 };
	uint64_t number = job_key_id(job_key_slice(&walk->key)).number;

	if (walk->site_record.is_sought && walk->site_record.number == number)
		return 0;

	AUTO_FREE char *name = xprintf("%" PRIu64, number);
	AUTO_CACHED place = cached_in(walk->snapshot, CACHED_SITE_RECORD, name);
	AUTO_DROP struct kept_site_record *kept = cached_get(&place);

	if (!kept) {
		kept = NEW(struct kept_site_record);
		shared_init(&kept->shared, free);
		kept->record = (struct site_record){ number, .is_sought = true };

		int keys = seek_site_record(walk, &kept->record, err);

		TRY(keys);
		if (keys > FEW_KEYS)
			cached_put(&place, kept, sizeof(*kept));
	}
	walk->site_record = kept->record;
	return 0;
}

/* 1 if the site has a record of this key, or of any job or part with its number. */
static int site_has_record(struct claim_walk *walk, struct error *err)
{
	struct slice key = job_key_slice(&walk->key);

	if (site_record_among(&walk->claims))
		return 1;
	/* The keys of parts would have come next. */
	if (job_key_id(key).kind == PART_NONE && walk->pending &&
	    !slice_starts(walk->next.key, slice_head(key, JOB_NUMBER_BYTES)))
		return 0;
	TRY(find_site_record(walk, err));
	return walk->site_record.exists;
}

static bool is_users_word(const struct job_claim *held)
{
	return !held->author.is_site && !claim_is_file(&held->claim);
}

/*
 * Turns users' claims into mere mentions, or with `spares_records` their records into details. A
 * mention that is here only as a copy under its raw id is dropped.
 */
static void make_hearsay(struct claim_walk *walk, bool spares_records)
{
	size_t kept = 0;

	vec_each(held, &walk->claims) {
		struct claim *claim = &held->claim;

		if (is_users_word(held) && spares_records && claim->kind <= CLAIM_STEP) {
			held->weight = WEIGHT_DETAIL;
		} else if (is_users_word(held)) {
			struct job_key own = job_key_of(&claim->id);

			if (!slice_eq(job_key_slice(&own), job_key_slice(&walk->key)))
				continue;
			held->weight = WEIGHT_HEARSAY;
			*claim = (struct claim){ CLAIM_MENTION,
						 RANK_LOG,
						 claim->id,
						 .time = claim->time,
						 .lines = claim->lines,
						 .facts = &no_job_facts };
		}
		walk->claims.at[kept++] = *held;
	}
	walk->claims.len = kept;
}

/* Writes down which jobs the claims of at least this weight make, and with how many attempts. */
static void outline_jobs(const struct claim_walk *walk, enum claim_weight least, struct buf *out)
{
	AUTO_FREE struct claims claims = { 0 };
	AUTO(jobs_release) struct jobs jobs = { 0 };

	vec_each(held, &walk->claims)
		if (held->weight <= least && !claim_is_file(&held->claim))
			vec_push(&claims, *held);
	claims_to_jobs(&claims, walk->memory, &jobs);
	vec_each(job, &jobs) {
		buf_add(out, job_key_slice(&(*job)->key));
		buf_printf(out, "%zu ", (*job)->attempts.len);
	}
}

static bool adds_only_details(const struct claim_walk *walk)
{
	AUTO_BUF without = { 0 };
	AUTO_BUF with = { 0 };

	outline_jobs(walk, WEIGHT_FULL, &without);
	outline_jobs(walk, WEIGHT_DETAIL, &with);
	return slice_eq(buf_slice(&without), buf_slice(&with));
}

int weigh_claims(struct claim_walk *walk, struct error *err)
{
	bool has_users_word = false;
	bool has_site_event = false;

	vec_each(held, &walk->claims) {
		has_users_word |= is_users_word(held);
		has_site_event |= held->author.is_site && held->claim.kind > CLAIM_MENTION;
	}

	int has_record = has_users_word ? site_has_record(walk, err) : 0;

	TRY(has_record);
	if (!has_users_word || (!has_record && !has_site_event))
		return 0;
	make_hearsay(walk, !has_record);
	if (!has_record && !adds_only_details(walk))
		make_hearsay(walk, false);
	return 0;
}

bool job_is_hearsay(const struct job *job)
{
	vec_each(held, &job->claims)
		if (held->weight != WEIGHT_HEARSAY)
			return false;
	return !job->attempts.len;
}

bool job_is_known_to_site(const struct job *job)
{
	vec_each(held, &job->claims)
		if (held->author.is_site && !claim_is_file(&held->claim))
			return true;
	return false;
}

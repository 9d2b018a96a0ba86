#include "jobs/withhold.h"

#include "jobs/hearsay.h"
#include "jobs/owner.h"

static bool suits_anyone(const struct job *job)
{
	vec_each(held, &job->claims)
		if (!held->author.is_site || !claim_is_open_to(held, NO_OWNER))
			return false;
	return true;
}

static bool has_site_record(const struct job *job)
{
	vec_each(held, &job->claims)
		if (claim_is_site_record(held))
			return true;
	return false;
}

/* A file goes to one of the jobs with its id by its time, but its owner is better evidence. */
static void offer_to_twins(const struct jobs *twins, struct job_claim file)
{
	for (size_t i = twins->len; i--;) {
		struct job *twin = twins->at[i];

		if (!file.author.uid || file.author.uid != recorded_owner(twin))
			continue;
		file.attempt = (uint32_t)twin->attempts.len - 1;
		twin->batch_time = MAX(twin->batch_time, file.batch_time);
		vec_push(&twin->claims, file);
		vec_sort(&twin->claims, job_claim_compare);
		return;
	}
}

static void keep_for(struct job *job, uint32_t owner, const struct jobs *twins)
{
	bool is_recorded = has_site_record(job);
	size_t kept = 0;

	vec_each(held, &job->claims) {
		/* Not even a public file may add a task to someone else's array. */
		if (claim_is_open_to(held, owner) &&
		    (is_recorded || author_suits(held->author, owner)))
			job->claims.at[kept++] = *held;
		else if (is_recorded && claim_is_file(&held->claim))
			offer_to_twins(twins, *held);
	}
	job->claims.len = kept;
}

/*
 * A job whose user has no account here loses its private lines too. What is made of it now may
 * still be in a cache when the directory service answers again.
 */
int withhold_lines(struct claim_walk *walk, struct jobs *jobs, struct error *err)
{
	if (!store_is_shared(walk->snapshot->store))
		return 0;
	vec_each(job, jobs) {
		if (suits_anyone(*job))
			continue;
		if (has_site_record(*job)) {
			keep_for(*job, recorded_owner(*job), jobs);
			continue;
		}
		/*
		 * No user can enter a job that has no record, unless it is taken for a part of one
		 * that has.
		 */
		TRY(find_site_record(walk, err));
		if (walk->site_record.is_of_part ||
		    (walk->site_record.exists && (*job)->id.kind != PART_NONE &&
		     !job_is_known_to_site(*job)))
			keep_for(*job, walk->site_record.owner, jobs);
	}
	return 0;
}

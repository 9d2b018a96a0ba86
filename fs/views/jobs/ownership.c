#include "fs/views/jobs/ownership.h"

#include "db/snapshot/cached.h"
#include "jobs/owner.h"

/* What is known of one job's directory, in one snapshot and with one set of accounts. */
struct job_access {
	struct shared shared;
	int64_t epoch;
	uint32_t owner;
	atomic_int reach; /* -1 until it is needed */
};

static int job_access_get(const struct node *dir, struct job_access **out, struct error *err)
{
	AUTO_CACHED place = cached_in(dir->snapshot, CACHED_JOB_ACCESS, dir->path);
	AUTO_DROP struct job_access *known = cached_get(&place);
	int64_t epoch = accounts_epoch();

	if (!known || known->epoch != epoch) {
		shared_drop(known);
		known = NEW(struct job_access);
		shared_init(&known->shared, free);
		known->epoch = epoch;
		known->reach = -1;
		TRY(job_owner(dir->snapshot, dir->data, &known->owner, err));
		cached_put(&place, known, sizeof(*known) + strlen(place.key));
	}
	*out = TAKE(known);
	return 0;
}

int job_dir_owner(const struct node *dir, uint32_t *out, struct error *err)
{
	AUTO_DROP struct job_access *known = NULL;

	TRY(job_access_get(dir, &known, err));
	*out = known->owner;
	return 0;
}

int job_dir_allows(const struct node *dir, enum access access, struct error *err)
{
	AUTO_DROP struct job_access *known = NULL;
	enum owner_reach reach;

	if (access == ACCESS_RECORD)
		return 1;
	TRY(job_access_get(dir, &known, err));
	if (known->reach < 0) {
		TRY(job_reach(dir->snapshot, dir->data, known->owner, &reach, err));
		known->reach = (int)reach;
	}
	return known->reach >= (access == ACCESS_LINES ? REACH_LINES : REACH_JOINS);
}

#include "db/snapshot/removal_log.h"

#include "db/codec/pack.h"
#include "db/snapshot/volume.h"

enum { MOST_REMOVALS = 512 };

static bool names_any(const struct removal *removal, struct job_numbers jobs)
{
	size_t at = partition_point(i, removal->ranges, removal->jobs[i].last < jobs.first);

	return at < removal->ranges && removal->jobs[at].first <= jobs.last;
}

int64_t removals_latest(const struct removals *removals, const struct removal_scope *scope)
{
	for (size_t i = removals->list.len; i--;) {
		const struct removal *removal = &removals->list.at[i];

		if (removal->until >= scope->since || names_any(removal, scope->ids) ||
		    names_any(removal, scope->raw_ids))
			return removal->batch_time;
	}
	return 0;
}

static void join_with_next(struct removal *removal, size_t at)
{
	struct job_numbers *jobs = removal->jobs + at;

	jobs[0].last = MAX(jobs[0].last, jobs[1].last);
	memmove(jobs + 1, jobs + 2, (--removal->ranges - at - 1) * sizeof(*jobs));
}

/* Without room for another range, the narrowest gap is closed. */
void removal_add_jobs(struct removal *removal, struct job_numbers more)
{
	struct job_numbers *jobs = removal->jobs;
	size_t at = partition_point(i, removal->ranges, jobs[i].first < more.first);
	size_t narrowest = 0;

	memmove(jobs + at + 1, jobs + at, (removal->ranges++ - at) * sizeof(*jobs));
	jobs[at] = more;
	for (size_t i = 0; i + 1 < removal->ranges; i++) {
		while (i + 1 < removal->ranges && jobs[i + 1].first <= jobs[i].last)
			join_with_next(removal, i);
		if (i + 1 < removal->ranges &&
		    jobs[i + 1].first - jobs[i].last <
			    jobs[narrowest + 1].first - jobs[narrowest].last)
			narrowest = i;
	}
	if (removal->ranges > REMOVAL_RANGES)
		join_with_next(removal, narrowest);
}

static int compare_removals(const void *a, const void *b)
{
	return COMPARE(((const struct removal *)a)->batch_time,
		       ((const struct removal *)b)->batch_time);
}

/* Joining moves the mtimes of old jobs, so it takes many at once and seldom happens. */
void removals_tidy(struct removals *removals)
{
	vec_sort(&removals->list, compare_removals);
	if (removals->list.len <= MOST_REMOVALS)
		return;

	struct removal *kept = removals->list.at + removals->list.len - MOST_REMOVALS / 2;

	for (const struct removal *old = removals->list.at; old < kept; old++) {
		kept->until = MAX(kept->until, old->until);
		for (uint32_t i = 0; i < old->ranges; i++)
			removal_add_jobs(kept, old->jobs[i]);
	}
	removals->list.len = MOST_REMOVALS / 2;
	memmove(removals->list.at, kept, removals->list.len * sizeof(*kept));
}

const struct removals *snapshot_erased(const struct snapshot *snapshot)
{
	return snapshot->store->several ? &snapshot->store->several->erased
					: &snapshot->volume->erased;
}

void removals_put(struct changes *changes, const struct removals *removals)
{
	AUTO_BUF plain = { 0 };
	AUTO_BUF value = { 0 };

	vec_each(removal, &removals->list) {
		put_int(&plain, removal->batch_time);
		put_int(&plain, removal->until);
		put_uint(&plain, removal->ranges);
		for (uint32_t i = 0; i < removal->ranges; i++) {
			put_uint(&plain, removal->jobs[i].first);
			put_uint(&plain, removal->jobs[i].last - removal->jobs[i].first);
		}
	}
	if (!plain.len)
		return;
	pack_put(&value, buf_slice(&plain), false);
	changes_put(changes, SPACE_META, (struct db_key){ META_ERASED }, buf_slice(&value));
}

int removals_get(struct txn *txn, struct removals *out, struct error *err)
{
	AUTO_BUF plain = { 0 };
	struct wire value = { 0 };
	int found = txn_get(txn, SPACE_META, (struct db_key){ META_ERASED }, &value.in, err);

	if (found <= 0)
		return found;
	pack_get(&value, &plain);

	struct wire in = { buf_slice(&plain), value.bad };

	while (in.in.len) {
		struct removal removal = { get_int(&in) };

		removal.until = get_int(&in);
		for (uint64_t left = get_uint(&in); left && !in.bad; left--) {
			uint64_t first = get_uint(&in);

			removal_add_jobs(&removal,
					 (struct job_numbers){ first, first + get_uint(&in) });
		}
		vec_push(&out->list, removal);
	}
	return in.bad ? env_damaged(txn->env, "the record of dropped lines", err) : 0;
}

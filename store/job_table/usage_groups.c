#include "job_table/usage_groups.h"

void usage_groups_release(struct usage_groups *groups)
{
	vec_each(group, &groups->list)
		vec_release(&group->waits);
	vec_release(&groups->list);
	intern_release(&groups->values);
}

uint32_t usage_group_of(struct usage_groups *groups, struct slice value)
{
	if (groups->rounds > 1 && slice_hash(value, 0) % groups->rounds != groups->round)
		return NO_GROUP;

	uint32_t id = intern(&groups->values, value);

	if (id == groups->list.len)
		vec_push(&groups->list, (struct usage_group){ 0 });
	return id;
}

size_t usage_groups_cost(const struct usage_groups *groups)
{
	return 2 * (groups->list.len * sizeof(struct usage_group) + groups->values.text.len +
		    groups->waits * sizeof(uint32_t));
}

void usage_groups_merge(struct usage_groups *into, const struct usage_groups *from)
{
	for (uint32_t id = 0; id < from->list.len; id++) {
		const struct usage_group *more = &from->list.at[id];
		uint32_t place = usage_group_of(into, intern_text(&from->values, id));
		struct usage_group *group = &into->list.at[place];

		for (enum usage_sum sum = 0; sum < USAGE_SUMS; sum++)
			group->sums[sum] += more->sums[sum];
		vec_reserve(&group->waits, more->waits.len);
		for (size_t i = 0; i < more->waits.len; i++)
			group->waits.at[group->waits.len + i] = more->waits.at[i];
		group->waits.len += more->waits.len;
	}
}

/*
 * The wait that sorting would put at this place, given that they differ only in their lowest
 * `bits`. It counts them by eight of those, and goes on among the ones that share the wait's.
 */
static uint32_t wait_at(const uint32_t *waits, size_t count, size_t place, int bits,
			uint32_t *scratch)
{
	while (bits > 0 && count > 1) {
		uint32_t counts[256] = { 0 };
		uint32_t digit = 0;
		size_t kept = 0;

		bits = MAX(bits - 8, 0);
		for (size_t i = 0; i < count; i++)
			counts[waits[i] >> bits & 255]++;
		for (; place >= counts[digit]; digit++)
			place -= counts[digit];
		if (!bits)
			return (*waits & ~UINT32_C(255)) | digit;
		for (size_t i = 0; i < count; i++) {
			scratch[kept] = waits[i];
			kept += (scratch[kept] >> bits & 255) == digit;
		}
		waits = scratch;
		count = kept;
	}
	return *waits;
}

/* In milliseconds, and interpolated as in stats/distribution.h. */
static int64_t wait_quantile(const struct usage_group *group, unsigned percent, uint32_t *scratch)
{
	const uint32_t *waits = group->waits.at;
	size_t count = group->waits.len;
	uint32_t any = 1;

	if (!count)
		return JOB_UNKNOWN;
	for (size_t i = 0; i < count; i++)
		any |= waits[i];

	size_t place = (count - 1) * percent / 100;
	int64_t beyond = (int64_t)((count - 1) * percent % 100);
	uint32_t low = wait_at(waits, count, place, 32 - __builtin_clz(any), scratch);
	uint32_t above = UINT32_MAX;
	uint32_t within = 0;

	for (size_t i = 0; i < count; i++) {
		within += waits[i] <= low;
		above = MIN(above, waits[i] | -(uint32_t)(waits[i] <= low));
	}
	return 10 * (100 * (int64_t)low + (within > place + 1 ? 0 : beyond * (above - low)));
}

void usage_groups_finish(struct usage_groups *groups, struct usages *out)
{
	AUTO_FREE VEC(uint32_t) scratch = { 0 };

	for (uint32_t id = 0; id < groups->list.len; id++) {
		const struct usage_group *group = &groups->list.at[id];
		struct usage usage = { arena_copy(&out->values, intern_text(&groups->values, id)) };

		vec_reserve(&scratch, group->waits.len);
		memcpy(usage.sums, group->sums, sizeof(usage.sums));
		usage.wait_p50 = wait_quantile(group, 50, scratch.at);
		usage.wait_p95 = wait_quantile(group, 95, scratch.at);
		vec_push(&out->list, usage);
	}
}

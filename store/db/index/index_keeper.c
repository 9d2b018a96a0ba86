#include "db/index/index_keeper.h"

#include "db/snapshot/volume.h"

enum { MERGED_GROUPS = 8, LARGE_GROUP = SMALLEST_GROUP * MERGED_GROUPS * MERGED_GROUPS };

static void forget_hashes(struct index_keeper *w)
{
	vec_release(&w->kept);
	spool_release(&w->hashes);
}

void index_keeper_release(struct index_keeper *w)
{
	forget_hashes(w);
	index_draft_free_p(&w->draft);
}

void index_keeper_start(struct index_keeper *w, const struct snapshot *snapshot)
{
	w->waiting = snapshot->segments.len - snapshot_first_uncovered(snapshot);
}

void index_keeper_note(struct index_keeper *w, const struct chunk_writer *out)
{
	w->waiting++;
	if (out->segment.young)
		return;
	vec_push(&w->kept, (struct kept_hashes){ out->segment.salt, spool_size(&w->hashes),
						 out->hashes.len });
	buf_add(&w->hashes.tail, (struct slice){ (const char *)out->hashes.at,
						 out->hashes.len * sizeof(*out->hashes.at) });
	if (spool_drain(&w->hashes, &(struct error){ 0 }) < 0)
		forget_hashes(w);
}

/* Leaves `out` empty if they were not kept. */
static int recall_hashes(const struct index_keeper *w, const struct segment *segment,
			 struct segment_hashes *out, struct error *err)
{
	vec_each(kept, &w->kept) {
		if (kept->salt != segment->salt)
			continue;
		vec_reserve(out, kept->count);
		out->len = kept->count;
		return spool_read(&w->hashes, kept->offset, out->at, out->len * sizeof(*out->at),
				  err);
	}
	return 0;
}

/* The newest group has the highest numbers. */
static int store_group(struct index_draft *draft, const struct snapshot *snapshot,
		       struct error *err)
{
	const struct segment_group *last =
		snapshot->groups.len ? *vec_last(&snapshot->groups) : NULL;
	uint64_t next_part = last ? last->first_part + last->directories.len : 0;

	TRY(index_draft_store(draft, snapshot->volume->env, &next_part, err));
	return 1;
}

/*
 * Gives 1 if enough old segments were waiting. The group takes all of them, unless they are so many
 * that the index has fallen behind.
 */
static int add_group(struct index_keeper *w, const struct snapshot *snapshot, struct error *err)
{
	AUTO(index_draft_free_p) struct index_draft *draft = index_draft_new();
	AUTO_SCAN scan = { snapshot };
	size_t first = snapshot_first_uncovered(snapshot);
	size_t end = MIN(snapshot_first_young(snapshot), first + LARGE_GROUP);

	if (end - first < SMALLEST_GROUP)
		return 0;
	for (size_t i = first; i < end; i++) {
		AUTO_FREE struct segment_hashes hashes = { 0 };

		scan_segment(&scan, snapshot->segments.at[i]);
		TRY(recall_hashes(w, scan.segment, &hashes, err));
		TRY(index_draft_add_segment(draft, &scan, &hashes, err));
	}
	if (end - first < LARGE_GROUP)
		forget_hashes(w);
	return store_group(draft, snapshot, err);
}

/*
 * Gives 1 if the newest groups were all below one size, and so became one that is not. One that is
 * damaged makes this fail until it is no longer among the newest.
 */
static int merge_groups(const struct snapshot *snapshot, struct error *err)
{
	AUTO(index_draft_free_p) struct index_draft *draft = index_draft_new();
	size_t count = snapshot->groups.len;

	for (size_t size = (size_t)SMALLEST_GROUP * MERGED_GROUPS; size <= LARGE_GROUP;
	     size *= MERGED_GROUPS) {
		size_t first = count;
		size_t segments = 0;

		while (first && segments < size && snapshot->groups.at[first - 1]->ends.len < size)
			segments += snapshot->groups.at[--first]->ends.len;
		if (segments < size)
			continue;
		for (size_t i = first; i < count; i++)
			TRY(index_draft_add_group(draft, snapshot->groups.at[i], err));
		return store_group(draft, snapshot, err);
	}
	return 0;
}

bool index_keeper_step(struct index_keeper *w, const struct snapshot *snapshot)
{
	struct error ignored;
	int status = add_group(w, snapshot, &ignored);

	if (!status)
		status = merge_groups(snapshot, &ignored);
	index_keeper_start(w, snapshot);
	if (status < 0) {
		w->waiting = 0;
		forget_hashes(w);
	}
	return status > 0;
}

static void store_draft(struct index_keeper *w, struct env *env)
{
	AUTO(index_draft_free_p) struct index_draft *draft = TAKE(w->draft);
	struct error err;

	if (draft && !w->failure.code && index_draft_store(draft, env, &w->next_part, &err) < 0)
		w->failure = err;
}

void index_keeper_add(struct index_keeper *w, struct scan *scan,
		      const struct segment_hashes *hashes, struct env *env)
{
	struct error err;

	if (w->failure.code)
		return;
	w->draft = w->draft ? w->draft : index_draft_new();
	if (index_draft_add_segment(w->draft, scan, hashes, &err) < 0)
		w->failure = err;
	if (index_draft_segments(w->draft) == LARGE_GROUP)
		store_draft(w, env);
}

int index_keeper_finish(struct index_keeper *w, struct env *env, struct error *err)
{
	store_draft(w, env);
	if (w->failure.code)
		*err = w->failure;
	return -w->failure.code;
}

#include "db/index/index_draft.h"

#include <inttypes.h>

#include "base/cancel.h"
#include "base/spool.h"
#include "db/segment/segment_hashes.h"
#include "db/snapshot/volume.h"

/* A chunk has 512 to 1,024 postings, and a slice is 32 chunks. */
enum { CHUNK_POSTINGS = 1024, SLICE_CHUNK_BITS = 5, KEYS_AT_ONCE = 256 };

/* The postings of one segment, or of one group. */
struct posting_stream {
	uint32_t first_place;
	const struct segment_group *group; /* or NULL, and then the keys are in the draft's spool */
	uint64_t next, end;                /* chunks of the group, or keys in the spool */
	struct index_part *part;
	struct postings ready;
	size_t taken; /* of those */
};

struct index_draft {
	struct segment_group *group;
	VEC(struct posting_stream) streams;
	struct spool keys;
	struct index_crowds crowds[LONGEST_IN_CROWD + 1]; /* by length */
	struct postings slice, spare;
};

struct index_draft *index_draft_new(void)
{
	struct index_draft *draft = NEW(struct index_draft);

	draft->group = segment_group_new();
	return draft;
}

void index_draft_free(struct index_draft *draft)
{
	vec_each(stream, &draft->streams) {
		if (stream->part)
			index_part_release(stream->part);
		free(stream->part);
		vec_release(&stream->ready);
	}
	vec_release(&draft->streams);
	spool_release(&draft->keys);
	for (size_t length = 0; length < COUNT_OF(draft->crowds); length++)
		vec_release(&draft->crowds[length]);
	vec_release(&draft->slice);
	vec_release(&draft->spare);
	shared_drop(draft->group);
	free(draft);
}

size_t index_draft_segments(const struct index_draft *draft)
{
	return draft->group->ends.len;
}

/* Sorts draft->slice by the low bits of its keys, which lie within this span. */
static void sort_slice(struct index_draft *draft, uint32_t span)
{
	struct postings slice = draft->slice;

	vec_reserve(&draft->spare, slice.len);
	if (filter_sort(slice.at, draft->spare.at, slice.len, span) == slice.at)
		return;
	draft->slice = (struct postings){ draft->spare.at, slice.len, draft->spare.cap };
	draft->spare = (struct postings){ slice.at, 0, slice.cap };
}

static int add_keys(struct index_draft *draft, uint32_t place, const struct segment_hashes *hashes,
		    struct error *err)
{
	struct posting_stream stream = { place,
					 .next = spool_size(&draft->keys) / sizeof(uint32_t) };
	uint32_t last = UINT32_MAX;

	draft->slice.len = 0;
	vec_each(hash, hashes)
		vec_push(&draft->slice, (struct filter_entry){ index_key(*hash) });
	sort_slice(draft, 1 << INDEX_KEY_BITS);
	vec_each(posting, &draft->slice) {
		if (posting->hash != last)
			buf_add(&draft->keys.tail,
				(struct slice){ (const char *)&posting->hash, sizeof(last) });
		last = posting->hash;
	}
	stream.end = spool_size(&draft->keys) / sizeof(uint32_t);
	draft->group->postings += stream.end - stream.next;
	vec_push(&draft->streams, stream);
	return spool_drain(&draft->keys, err);
}

static void add_crowd(struct index_draft *draft, uint32_t length, struct index_crowd crowd)
{
	struct index_crowds *crowds = &draft->crowds[length];
	struct index_crowd *last = crowds->len ? vec_last(crowds) : NULL;

	draft->group->crowd_lengths |= 1U << length;
	if (last && last->place == crowd.place)
		*last = (struct index_crowd){ crowd.place, MIN(last->least, crowd.least),
					      MAX(last->greatest, crowd.greatest) };
	else
		vec_push(crowds, crowd);
}

int index_draft_add_segment(struct index_draft *draft, struct scan *scan,
			    const struct segment_hashes *hashes, struct error *err)
{
	struct segment_group *group = draft->group;
	uint32_t place = (uint32_t)group->ends.len;
	AUTO_FREE struct segment_hashes found = { 0 };
	int status = hashes->len ? scan_block_list(scan, err) : scan_hashes(scan, &found, err);

	segment_group_widen(group, scan->segment);
	vec_push(&group->ends, group->all.lines);
	if (status == -EIO) {
		vec_push(&group->unlisted, place);
		return 0;
	}
	TRY(status);
	vec_each(crowd, &scan->crowds)
		add_crowd(draft, crowd->length,
			  (struct index_crowd){ place, crowd->least, crowd->greatest });
	return add_keys(draft, place, hashes->len ? hashes : &found, err);
}

static int group_damaged(const struct segment_group *group, const char *how, struct error *err)
{
	return error_set(err, EIO,
			 "the index of lines %" PRIu64 " to %" PRIu64 " %s; no line is lost",
			 group->all.id + 1, segment_group_end(group), how);
}

int index_draft_add_group(struct index_draft *draft, const struct segment_group *group,
			  struct error *err)
{
	uint32_t first_place = (uint32_t)draft->group->ends.len;
	struct index_part *part = NEW(struct index_part);

	vec_push(&draft->streams,
		 (struct posting_stream){ first_place, group, 0, 1U << group->chunk_bits, part });
	vec_each(end, &group->ends)
		vec_push(&draft->group->ends, draft->group->all.lines + *end);
	vec_each(place, &group->unlisted)
		vec_push(&draft->group->unlisted, first_place + *place);
	segment_group_widen(draft->group, &group->all);
	draft->group->postings += group->postings;
	for (uint32_t length = 1; length <= LONGEST_IN_CROWD; length++) {
		AUTO_FREE struct index_crowds crowds = { 0 };

		if (!index_read_crowds(group, part, length, &crowds))
			return group_damaged(group, "is damaged", err);
		vec_each(crowd, &crowds) {
			crowd->place += first_place;
			add_crowd(draft, length, *crowd);
		}
	}
	return 0;
}

/* Replaces what is ready by the stream's next postings. */
static int refill(const struct index_draft *draft, struct posting_stream *stream, struct error *err)
{
	uint32_t keys[KEYS_AT_ONCE];
	size_t count = MIN(stream->end - stream->next, KEYS_AT_ONCE);

	stream->ready.len = stream->taken = 0;
	if (stream->group)
		return index_read_postings(stream->group, stream->part, (uint32_t)stream->next++,
					   UINT32_MAX, &stream->ready)
			       ? 0
			       : group_damaged(stream->group, "is damaged", err);
	TRY(spool_read(&draft->keys, stream->next * sizeof(*keys), keys, count * sizeof(*keys),
		       err));
	stream->next += count;
	for (size_t i = 0; i < count; i++)
		vec_push(&stream->ready, (struct filter_entry){ keys[i] });
	return 0;
}

static int take_below(struct index_draft *draft, struct posting_stream *stream, uint32_t end_key,
		      struct error *err)
{
	for (;;) {
		const struct filter_entry *ready = stream->ready.at;

		for (; stream->taken < stream->ready.len && ready[stream->taken].hash < end_key;
		     stream->taken++)
			vec_push(&draft->slice,
				 (struct filter_entry){ ready[stream->taken].hash,
							ready[stream->taken].place +
								stream->first_place });
		if (stream->taken < stream->ready.len || stream->next == stream->end)
			return 0;
		TRY(refill(draft, stream, err));
	}
}

/* Replaces draft->slice by the postings of the next keys. */
static int take_slice(struct index_draft *draft, uint32_t first_key, uint32_t span,
		      struct error *err)
{
	TRY(cancel_check(err));
	draft->slice.len = 0;
	vec_each(stream, &draft->streams)
		TRY(take_below(draft, stream, first_key + span, err));
	sort_slice(draft, span);
	return 0;
}

/* Settles how many chunks the group has, and gives how many keys make a slice. */
static uint32_t plan_slices(struct segment_group *group)
{
	group->chunk_bits = MIN(bit_width(group->postings / CHUNK_POSTINGS), INDEX_KEY_BITS);
	return 1U << MIN(INDEX_KEY_BITS - group->chunk_bits + SLICE_CHUNK_BITS, INDEX_KEY_BITS);
}

/* Adds the chunks of a slice to the part. */
static void add_slice(const struct index_draft *draft, struct chunk_writer *part,
		      uint32_t first_key, uint32_t span)
{
	const struct segment_group *group = draft->group;
	const struct filter_entry *at = draft->slice.at;
	size_t left = draft->slice.len;

	for (uint32_t chunk = index_chunk_of(group, first_key);
	     chunk < index_chunk_of(group, first_key + span); chunk++) {
		size_t count = partition_point(i, left, index_chunk_of(group, at[i].hash) == chunk);

		index_part_add_postings(part, group, at, count);
		at += count;
		left -= count;
	}
}

static int store_parts(struct index_draft *draft, struct env *env, struct error *err)
{
	struct segment_group *group = draft->group;
	AUTO(chunk_writer_release) struct chunk_writer part = { 0 };
	uint32_t span = plan_slices(group);

	index_part_start(&part, group);
	for (uint32_t key = 0; key < 1 << INDEX_KEY_BITS; key += span) {
		TRY(take_slice(draft, key, span, err));
		add_slice(draft, &part, key, span);
		if (part.starts.len < 1U << MIN(group->chunk_bits, PART_CHUNK_BITS))
			continue;
		TRY(index_part_store(&part, group, env, err));
		index_part_start(&part, group);
	}
	for (uint32_t length = 1; length <= LONGEST_IN_CROWD; length++)
		index_part_add_crowds(&part, &draft->crowds[length]);
	return index_part_store(&part, group, env, err);
}

int index_draft_store(struct index_draft *draft, struct env *env, uint64_t *next_part,
		      struct error *err)
{
	AUTO(changes_release) struct changes changes = { 0 };
	struct segment_group *group = draft->group;

	group->all.salt = new_salt();
	group->first_part = *next_part;
	vec_reserve(&draft->slice, 1);
	TRY(store_parts(draft, env, err));
	*next_part += group->directories.len;
	vec_each(stream, &draft->streams)
		if (stream->group)
			segment_group_delete(&changes, stream->group);
	segment_group_put(&changes, group);
	return env_commit(env, &changes, err);
}

static bool is_unlisted(const struct segment_group *group, uint32_t place)
{
	vec_each(unlisted, &group->unlisted)
		if (*unlisted == place)
			return true;
	return false;
}

static bool has_postings(const struct index_draft *stored, const struct postings *wanted)
{
	const struct filter_entry *at = stored->slice.at;
	size_t i = 0;

	vec_each(posting, wanted) {
		while (i < stored->slice.len &&
		       (at[i].hash < posting->hash ||
			(at[i].hash == posting->hash && at[i].place < posting->place)))
			i++;
		if ((i == stored->slice.len || at[i].hash != posting->hash ||
		     at[i].place != posting->place) &&
		    !is_unlisted(stored->group, posting->place))
			return false;
	}
	return true;
}

/* What a draft knows of its segments, beside their postings. */
static void describe(struct buf *out, const struct index_draft *draft,
		     const struct segment_group *stored)
{
	segment_group_encode_segments(out, draft->group);
	for (uint32_t length = 1; length <= LONGEST_IN_CROWD; length++)
		vec_each(crowd, &draft->crowds[length])
			if (!is_unlisted(stored, crowd->place))
				buf_printf(out, "%u %u %" PRIu64 " %" PRIu64 "\n", length,
					   crowd->place, crowd->least, crowd->greatest);
}

int index_draft_verify(struct index_draft *draft, const struct segment_group *stored,
		       struct error *err)
{
	AUTO(index_draft_free_p) struct index_draft *read = index_draft_new();
	AUTO_BUF wanted = { 0 };
	AUTO_BUF found = { 0 };
	uint32_t span = plan_slices(draft->group);

	TRY(index_draft_add_group(read, stored, err));
	describe(&wanted, draft, stored);
	describe(&found, read, stored);

	bool agrees = slice_eq(buf_slice(&wanted), buf_slice(&found));

	for (uint32_t key = 0; agrees && key < 1 << INDEX_KEY_BITS; key += span) {
		TRY(take_slice(draft, key, span, err));
		TRY(take_slice(read, key, span, err));
		agrees = has_postings(read, &draft->slice);
	}
	return agrees ? 0 : group_damaged(stored, "does not agree with the text", err);
}

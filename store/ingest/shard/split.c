#include "ingest/shard/split.h"

#include "base/heap.h"
#include "ingest/decode/codec.h"

/* Work is counted in bytes of text. */
enum { WORK_OF_FILE = 4096, USUAL_COMPRESSION = 8 };

struct bundle {
	uint64_t work;
	uint32_t shard;
};

struct file_key {
	uint64_t hash;
	uint32_t entry;
};

static int compare_keys(const void *left, const void *right)
{
	const struct file_key *a = left, *b = right;

	return a->hash != b->hash ? COMPARE(a->hash, b->hash) : COMPARE(a->entry, b->entry);
}

static uint64_t real_hash(const struct listing *l, const struct listed_file *e, struct slice path)
{
	AUTO_FREE char *real = xprintf("%s%.*s", entry_origin(l, e)->real, FMT(path));

	return slice_hash(slice_of(real), 0);
}

static uint64_t file_hash(const struct listing *l, const struct listed_file *e)
{
	return real_hash(l, e, slice_of(entry_path(l, e)));
}

static uint64_t bundle_hash(const struct listing *l, const struct listed_file *e, bool is_named)
{
	const struct walk_root *origin = entry_origin(l, e);
	struct slice stem = entry_stem(l, e);
	struct slice name = base_name(stem);
	struct slice directory = directory_part(stem);

	if (is_named && origin->is_argument && !origin->index)
		return 0; /* --name makes them one source */
	if (slice_starts(name, S("rank_")) && slice_ends(name, S(".json")))
		return real_hash(l, e, directory) + 1;
	if (slice_ends(name, S(".js")))
		return real_hash(l, e, directory) + 2;
	return real_hash(l, e, stem);
}

static uint64_t work_of(const struct listing *l, const struct listed_file *e)
{
	struct slice path = slice_of(entry_path(l, e));
	bool is_compressed =
		without_compression_suffix(path).len < path.len || slice_ends(path, S(".tgz"));

	return WORK_OF_FILE + e->size * (is_compressed ? USUAL_COMPRESSION : 1);
}

static void find_bundles(struct split *s, bool is_named)
{
	const struct listing *l = &s->plan->walk.listing;
	AUTO(intern_release) struct interner hashes = { 0 };

	for (size_t i = 0; i < l->entries.len; i++) {
		uint64_t hash = bundle_hash(l, &l->entries.at[i], is_named);

		s->bundle_of[i] = intern(&hashes, (struct slice){ (char *)&hash, sizeof(hash) });
		if (s->bundle_of[i] >= s->bundles.len)
			vec_push(&s->bundles, (struct bundle){ 0 });
		s->bundles.at[s->bundle_of[i]].work += work_of(l, &l->entries.at[i]);
	}
}

void split_init(struct split *s, const struct shard_plan *plan, const char *name_option)
{
	const struct listing *l = &plan->walk.listing;
	size_t count = l->entries.len;

	*s = (struct split){
		.plan = plan,
		.bundle_of = xcalloc(count, sizeof(uint32_t)),
		.shard_of = xcalloc(count, sizeof(uint32_t)),
		.by_key = xcalloc(count, sizeof(struct file_key)),
	};
	find_bundles(s, name_option);
	for (uint32_t i = 0; i < count; i++)
		s->by_key[i] = (struct file_key){ file_hash(l, &l->entries.at[i]), i };
	qsort(s->by_key, count, sizeof(*s->by_key), compare_keys);
}

void split_release(struct split *s)
{
	vec_release(&s->bundles);
	free(s->bundle_of);
	free(s->shard_of);
	free(s->by_key);
}

/* Gives 1 if the file has grown. */
static int keep_file(struct split *s, const struct shard_plan *earlier, size_t index,
		     uint32_t shard, struct error *err)
{
	const struct listing *l = &s->plan->walk.listing;
	const struct listed_file *old = &earlier->walk.listing.entries.at[index];
	uint64_t hash = file_hash(&earlier->walk.listing, old);
	size_t at = partition_point(i, l->entries.len, s->by_key[i].hash < hash);
	AUTO_FREE char *path = shard_plan_path(earlier, old);

	if (at == l->entries.len || s->by_key[at].hash != hash)
		return error_set(err, ESTALE, "%s is no longer among the inputs", path);

	uint32_t i = s->by_key[at].entry;
	const struct listed_file *e = &l->entries.at[i];

	s->shard_of[i] = s->bundles.at[s->bundle_of[i]].shard = shard;
	if (s->plan->marks.at[i].naming != earlier->marks.at[index].naming)
		return error_set(err, ESTALE, "%s would now get another name", path);
	if (e->size > old->size && e->inode == old->inode) {
		error_format(err, ESTALE, "%s has grown", path);
		return 1;
	}
	if (e->size != old->size || s->plan->marks.at[i].mtime != earlier->marks.at[index].mtime)
		return error_set(err, ESTALE, "%s has changed", path);
	return 0;
}

int split_keep(struct split *s, const struct shard_plan *earlier, uint32_t shard, struct error *err)
{
	const struct listing *l = &s->plan->walk.listing;
	int has_grown = 0;

	for (size_t i = earlier->marks.len; i--;) {
		int status = keep_file(s, earlier, i, shard, err);

		TRY(status);
		has_grown |= status;
	}
	for (size_t i = 0; i < l->entries.len; i++) {
		if (s->shard_of[i] || s->bundles.at[s->bundle_of[i]].shard != shard)
			continue;

		AUTO_FREE char *path = shard_plan_path(s->plan, &l->entries.at[i]);

		return error_set(err, ESTALE, "%s has joined the files of its source", path);
	}
	return has_grown;
}

const struct listed_file *split_leftover(const struct split *s)
{
	for (size_t i = 0; i < s->plan->marks.len; i++)
		if (!s->shard_of[i])
			return &s->plan->walk.listing.entries.at[i];
	return NULL;
}

static bool has_less_work(const void *left, const void *right)
{
	const struct bundle *a = left, *b = right;

	return a->work != b->work ? a->work < b->work : a->shard < b->shard;
}

static bool has_more_work(const void *left, const void *right)
{
	const struct bundle *a = left, *b = right;

	return a->work != b->work ? a->work > b->work : a < b;
}

/* The largest bundle goes to the shard with the least, and so on. */
void split_deal(struct split *s, const uint32_t *shards, size_t count)
{
	AUTO_FREE struct bundle *loads = xcalloc(count, sizeof(*loads));
	AUTO(heap_release) struct heap lightest = { .before = has_less_work };
	AUTO(heap_release) struct heap largest = { .before = has_more_work };

	for (size_t i = 0; i < count; i++) {
		loads[i].shard = shards[i];
		heap_push(&lightest, &loads[i]);
	}
	vec_each(bundle, &s->bundles)
		if (!bundle->shard)
			heap_push(&largest, bundle);
	while (heap_top(&largest) && heap_top(&lightest)) {
		struct bundle *bundle = heap_pop(&largest);
		struct bundle *load = heap_top(&lightest);

		bundle->shard = load->shard;
		load->work += bundle->work;
		heap_top_changed(&lightest);
	}
	for (size_t i = 0; i < s->plan->marks.len; i++)
		s->shard_of[i] = s->bundles.at[s->bundle_of[i]].shard;
}

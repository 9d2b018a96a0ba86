#include "metrics/rank_dirs.h"

#include <inttypes.h>

#include "db/catalog/source.h"
#include "db/snapshot/cached.h"
#include "facts/counter/value.h"
#include "facts/facts.h"

struct rank_file {
	uint32_t source, dir;
	uint64_t rank;
	int64_t batch_time;
};

/* One or more whole names at the end of a path. */
struct path_ending {
	uint32_t dir;   /* the one that has it, or one of them */
	uint32_t count; /* of those with several files */
	bool shared;    /* by any two */
	int64_t batch_time;
};

struct rank_dirs {
	struct shared shared;
	VEC(struct rank_file) files; /* in order of source */
	struct interner paths, ending_texts;
	VEC(struct rank_dir) dirs;
	VEC(struct path_ending) endings;
};

static void rank_dirs_free(void *object)
{
	struct rank_dirs *d = object;

	vec_each(dir, &d->dirs) {
		free(dir->name);
		vec_release(&dir->sources);
	}
	vec_release(&d->dirs);
	vec_release(&d->files);
	vec_release(&d->endings);
	intern_release(&d->paths);
	intern_release(&d->ending_texts);
	free(d);
}

static void add_source(struct rank_dirs *d, const struct source *source)
{
	const char *slash = strrchr(source->identity, '/');
	struct slice name = slice_of(slash ? slash + 1 : "");
	struct rank_file file = { source->id, .batch_time = source->batch_time };

	if (slash == source->identity || !slice_skip(&name, S("rank_")) ||
	    !slice_ends(name, S(".json")))
		return;
	slice_take_u64(&name, &file.rank);
	file.dir = intern(&d->paths, slice_between(source->identity, slash));
	if (file.dir == d->dirs.len)
		vec_push(&d->dirs, (struct rank_dir){ 0 });
	vec_push(&d->files, file);
}

static int find_files(struct rank_dirs *d, const struct snapshot *snapshot, struct error *err)
{
	AUTO(facts_close_p) struct facts *facts = facts_open(snapshot, FACT_RUN, S(""), S(""));
	AUTO_SOURCE source = { 0 };
	struct fact fact;
	int found;

	while ((found = facts_next(facts, &fact, err)) > 0) {
		uint32_t id = (uint32_t)get_fixed(&(struct wire){ fact.key }, RUN_KEY_BYTES);

		if (!slice_eq(get_text(&(struct wire){ fact.value }), S("papi")) ||
		    (source.name && source.id == id))
			continue;
		TRY(source_get(snapshot, id, &source, err));
		add_source(d, &source);
	}
	return found;
}

/* Makes `ending`, which starts empty, one name longer. */
static bool lengthen(struct slice path, struct slice *ending)
{
	if (ending->len + 1 >= path.len)
		return false;

	const char *slash = memrchr(path.ptr, '/', path.len - ending->len - 1);

	*ending = slice_between(slash ? slash + 1 : path.ptr, slice_end(path));
	return true;
}

static void add_endings(struct rank_dirs *d, uint32_t index)
{
	const struct rank_dir *dir = &d->dirs.at[index];
	bool several = dir->sources.len > 1;

	for (struct slice text = { 0 }; lengthen(intern_text(&d->paths, index), &text);) {
		uint32_t id = intern(&d->ending_texts, text);

		if (id == d->endings.len)
			vec_push(&d->endings, (struct path_ending){ index });

		struct path_ending *ending = &d->endings.at[id];

		ending->shared |= ending->dir != index;
		if (several) {
			ending->dir = index;
			ending->count++;
			ending->batch_time = MAX(ending->batch_time, dir->name_time);
		}
	}
}

static int choose_name(struct rank_dirs *d, uint32_t index, const struct snapshot *snapshot,
		       struct error *err)
{
	struct slice path = intern_text(&d->paths, index);
	struct rank_dir *dir = &d->dirs.at[index];
	AUTO_SOURCE source = { 0 };

	for (struct slice text = { 0 }; lengthen(path, &text);) {
		const struct path_ending *ending =
			&d->endings.at[intern_find(&d->ending_texts, text)];
		int status = source_named(snapshot, text, &source, err);

		dir->name_time = MAX(dir->name_time, MAX(ending->batch_time, source.batch_time));
		if (status != -ENOENT) {
			TRY(status);
		} else if (ending->count == 1) {
			path = text;
			break;
		}
	}
	dir->name = slice_dup(path);
	return 0;
}

static int by_rank(const void *left, const void *right)
{
	const struct rank_file *a = left;
	const struct rank_file *b = right;

	return a->rank != b->rank ? COMPARE(a->rank, b->rank) : COMPARE(a->source, b->source);
}

static int by_source(const void *a, const void *b)
{
	return COMPARE(((const struct rank_file *)a)->source,
		       ((const struct rank_file *)b)->source);
}

static int build(struct rank_dirs *d, const struct snapshot *snapshot, struct error *err)
{
	TRY(find_files(d, snapshot, err));
	vec_sort(&d->files, by_rank);
	vec_each(file, &d->files) {
		struct rank_dir *dir = &d->dirs.at[file->dir];

		vec_push(&dir->sources, file->source);
		dir->name_time = MAX(dir->name_time, file->batch_time);
	}
	vec_sort(&d->files, by_source);
	for (uint32_t i = 0; i < d->dirs.len; i++)
		add_endings(d, i);
	for (uint32_t i = 0; i < d->dirs.len; i++)
		if (d->dirs.at[i].sources.len > 1)
			TRY(choose_name(d, i, snapshot, err));
	return 0;
}

int rank_dirs_of(const struct snapshot *snapshot, struct rank_dirs **out, struct error *err)
{
	MTIME_SKIM; /* it reads every run, while a directory depends on those in its name_time */
	AUTO_CACHED place = cached_in(snapshot, CACHED_RANK_DIRS, "");
	AUTO_DROP struct rank_dirs *d = cached_get(&place);

	if (!d) {
		d = NEW(struct rank_dirs);
		shared_init(&d->shared, rank_dirs_free);
		TRY(build(d, snapshot, err));
		cached_put(&place, d,
			   sizeof(*d) + 2 * (d->ending_texts.text.cap +
					     d->files.cap * sizeof(struct rank_file)));
	}
	*out = TAKE(d);
	return 0;
}

const struct rank_dir *rank_dir_named(const struct rank_dirs *dirs, struct slice name)
{
	uint32_t id = intern_find(&dirs->paths, name);

	if (id != INTERN_NONE)
		return &dirs->dirs.at[id];
	id = intern_find(&dirs->ending_texts, name);
	if (id == INTERN_NONE || (dirs->endings.at[id].shared && dirs->endings.at[id].count != 1))
		return NULL;
	return &dirs->dirs.at[dirs->endings.at[id].dir];
}

const struct rank_dir *rank_dir_holding(const struct rank_dirs *dirs, uint32_t source)
{
	size_t at = partition_point(i, dirs->files.len, dirs->files.at[i].source < source);

	if (at == dirs->files.len || dirs->files.at[at].source != source)
		return NULL;
	return &dirs->dirs.at[dirs->files.at[at].dir];
}

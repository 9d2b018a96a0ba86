#include "db/writer.h"

#include <time.h>
#include <unistd.h>

#include "db/build/tail_merge.h"
#include "db/catalog/name_list.h"
#include "db/catalog/templates.h"
#include "db/disk/directory.h"
#include "db/disk/swap.h"
#include "db/writer_private.h"
#include "text/templates/miner.h"

static int take_over(struct store *store, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_snapshot(store, &snapshot, err));
	return env_take_over(snapshot->volume->env, err);
}

void writer_take_hosts(struct writer *w, const struct snapshot *snapshot)
{
	intern_clear(&w->hosts);
	for (uint32_t id = 0; id < intern_count(&snapshot->hosts->names); id++)
		intern(&w->hosts, intern_text(&snapshot->hosts->names, id));
}

/* Gives 0 if what it had is still right. */
static int load(struct writer *w, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_TXN txn = { 0 };

	TRY(swap_settle(store_path(w->store), err));
	TRY(take_over(w->store, err));
	TRY(store_snapshot(w->store, &snapshot, err));
	w->volume = shared_hold(snapshot->volume);
	w->env = w->volume->env;
	if (snapshot->generation == w->paused_at)
		return 0;
	w->from_young = snapshot->segments.len - snapshot_first_young(snapshot);
	index_keeper_start(&w->index, snapshot);
	if (w->miner)
		miner_free(TAKE(w->miner));
	writer_take_hosts(w, snapshot);
	TRY(txn_begin(w->volume->env, &txn, err));
	TRY(state_get(&txn, &w->state, err));
	return 1;
}

struct writer *writer_new(void)
{
	struct writer *w = NEW(struct writer);
	pthread_rwlockattr_t kind;

	pthread_rwlockattr_init(&kind);
#ifdef __GLIBC__
	/* Every thread waits for the one that adds hosts, so those that look must let it in. */
	pthread_rwlockattr_setkind_np(&kind, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
#endif
	pthread_rwlock_init(&w->hosts_lock, &kind);
	pthread_rwlockattr_destroy(&kind);
	pthread_mutex_init(&w->miner_lock, NULL);
	w->lock = -1;
	return w;
}

int writer_open(struct store *store, bool wait, struct writer **out, struct error *err)
{
	int lock = directory_lock(store_path(store), wait, err);

	TRY(lock);

	AUTO(writer_close_p) struct writer *w = writer_new();

	w->store = store;
	w->lock = lock;
	TRY(load(w, err));
	*out = TAKE(w);
	return 0;
}

void writer_close(struct writer *w)
{
	intern_release(&w->hosts);
	if (w->miner)
		miner_free(w->miner);
	changes_release(&w->changes);
	index_keeper_release(&w->index);
	vec_release(&w->kill.ranges);
	shared_drop(w->volume);
	if (w->model && w->env)
		env_close(w->env);
	catalog_edits_release(&w->catalog);
	buf_release(&w->hosts_used);
	buf_release(&w->templates_used);
	pthread_rwlock_destroy(&w->hosts_lock);
	pthread_mutex_destroy(&w->miner_lock);
	if (w->lock >= 0)
		close(w->lock);
	free(w);
}

int writer_pause(struct writer *w, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_snapshot(w->store, &snapshot, err));
	w->paused_at = snapshot->generation;
	shared_drop(TAKE(w->volume));
	close(w->lock);
	w->lock = -1;
	return 0;
}

int writer_resume(struct writer *w, struct error *err)
{
	int lock = directory_lock(store_path(w->store), false, err);

	TRY(lock);
	w->lock = lock;
	return load(w, err);
}

/* One time for the whole batch. It never goes back, even if the clock does. */
static int64_t batch_time(struct writer *w)
{
	int64_t now = time(NULL);

	if (!w->stamped)
		w->state.latest_batch = MAX(w->state.latest_batch, now);
	w->stamped = true;
	return w->state.latest_batch;
}

uint64_t writer_next_line(const struct writer *w)
{
	return w->state.lines;
}

void writer_find_hosts(struct writer *w, const struct slice *names, size_t count, uint32_t *ids)
{
	pthread_rwlock_rdlock(&w->hosts_lock);
	intern_find_many(&w->hosts, names, count, ids);
	pthread_rwlock_unlock(&w->hosts_lock);
}

int writer_hosts(struct writer *w, const struct slice *names, size_t count, uint32_t *ids,
		 struct error *err)
{
	pthread_rwlock_wrlock(&w->hosts_lock);
	intern_many(&w->hosts, names, count, ids);
	pthread_rwlock_unlock(&w->hosts_lock);
	for (size_t i = 0; i < count; i++)
		if (ids[i] > HOST_LIMIT)
			return error_set(
				err, E2BIG,
				"a store holds at most %d hosts; if \"%.*s\" is no host, name the "
				"file's format with --format",
				HOST_LIMIT, FMT(names[i]));
	return 0;
}

static int start_miner(struct writer *w, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(w->model ? 0 : store_snapshot(w->store, &snapshot, err));
	return templates_miner(w->model ? w->model : snapshot, &w->miner, err);
}

int writer_templates(struct writer *w, struct shapes *shapes, struct error *err)
{
	if (!intern_count(&shapes->texts))
		return 0;
	pthread_mutex_lock(&w->miner_lock);

	int status = w->miner ? 0 : start_miner(w, err);

	if (status >= 0)
		miner_assign(w->miner, &shapes->texts, shapes->lines.at, shapes->standings.at,
			     shapes->templates.at);
	pthread_mutex_unlock(&w->miner_lock);
	TRY(status);
	for (uint32_t i = 0; i < intern_count(&shapes->texts); i++)
		shapes->templates.at[i]++;
	return 0;
}

void writer_put_segment(struct writer *w, struct chunk_writer *out, bool batch_was_full)
{
	struct segment *segment = &out->segment;

	segment->id = w->state.lines;
	segment->young = !w->model && !batch_was_full && is_small(segment);
	w->state.lines += segment->lines;
	w->from_young += w->from_young || segment->young;
	if (w->model) {
		copy_note_segment(w, out);
	} else {
		segment->serial = w->state.serial;
		segment->batch_time = batch_time(w);
		w->state.serial += segment->lines;
		index_keeper_note(&w->index, out);
	}
	segment_put(&w->changes, segment, buf_slice(&out->value));
}

void writer_put_source(struct writer *w, struct source *source, bool changed)
{
	bool is_new = source->id == w->state.sources;

	if (is_new) {
		catalog_index_source(&w->catalog, source);
		w->state.sources++;
	}
	if (is_new || (changed && !w->model))
		source->batch_time = batch_time(w);
	catalog_put_source(&w->catalog, source);
}

void writer_tag_source(struct writer *w, struct source *source, struct slice tag)
{
	if (slice_eq(tag, buf_slice(&source->tag)))
		return;
	buf_set(&source->tag, tag);
	if (tag.len && source->id < w->state.sources)
		lookup_add(&w->catalog.keys[BY_TAG], tag, source->id);
}

void writer_put_file(struct writer *w, struct source *source, uint32_t index,
		     const struct source_file *file)
{
	if (index == source->files.len)
		vec_push(&source->files, (uint32_t)w->state.files++);
	catalog_put_file(&w->catalog, source->files.at[index], file);
}

void writer_put_origin(struct writer *w, const struct source *source, uint32_t index,
		       const struct origin *origin)
{
	catalog_put_origin(&w->catalog, source->files.at[index], origin);
}

void writer_put_file_key(struct writer *w, const struct source *source, uint64_t key)
{
	lookup_add(&w->catalog.keys[BY_FILE_KEY], number_key(&key), source->id);
}

void writer_put_learned(struct writer *w, const struct learned *learned)
{
	learned_put(&w->changes, learned, batch_time(w));
}

void writer_put_expired(struct writer *w, uint32_t source, uint32_t file,
			const struct expired *expired)
{
	expired_put(&w->changes, source, file, expired);
}

int64_t time_after_batch(int64_t latest_batch)
{
	int64_t now = time(NULL);

	/* A file of a recent batch may have this second as its mtime already. */
	return MAX(latest_batch, now + (latest_batch + SETTLING_SECONDS >= now));
}

void writer_begin_forgetting(struct writer *w)
{
	w->state.latest_batch = time_after_batch(w->state.latest_batch);
	w->forgetting = true;
}

void writer_kill(struct writer *w, uint64_t first, uint32_t count)
{
	struct dead_range *last = w->kill.ranges.len ? vec_last(&w->kill.ranges) : NULL;

	if (last && dead_end(last) == first && (uint64_t)last->count + count <= INT32_MAX)
		last->count += count;
	else if (count)
		vec_push(&w->kill.ranges, (struct dead_range){ first, count, w->forgetting,
							       (uint32_t)batch_time(w) });
}

int writer_commit(struct writer *w, struct error *err)
{
	if (w->kill.ranges.len)
		dead_put(&w->changes, w->state.kills++, &w->kill);
	w->kill.ranges.len = 0;
	w->forgetting = false;
	if (catalog_edits_size(&w->catalog))
		TRY(catalog_flush(&w->catalog, w->env, &w->state, &w->changes, err));
	if (!w->changes.list.len)
		return 0;
	if (w->model) /* its names and state come at the end */
		return env_commit(w->env, &w->changes, err);
	pthread_rwlock_rdlock(&w->hosts_lock);
	name_list_put(&w->changes, SPACE_HOSTS, &w->hosts, &w->state.hosts);
	pthread_rwlock_unlock(&w->hosts_lock);
	pthread_mutex_lock(&w->miner_lock);
	if (w->miner)
		name_list_put(&w->changes, SPACE_TEMPLATES, miner_templates(w->miner),
			      &w->state.templates);
	pthread_mutex_unlock(&w->miner_lock);
	state_put(&w->changes, &w->state);
	w->stamped = false;
	return env_commit(w->env, &w->changes, err);
}

static int merge_small(struct writer *w, struct error *err)
{
	int status;

	do {
		AUTO_DROP struct snapshot *snapshot = NULL;

		TRY(store_snapshot(w->store, &snapshot, err));
		status = tail_merge_step(snapshot, err);
	} while (status > 0);
	return status;
}

int writer_tidy(struct writer *w, struct error *err)
{
	/* Leaving a lone young segment spares a snapshot, which would load all the hosts. */
	if (w->from_young >= 2)
		TRY(merge_small(w, err));
	for (bool goes_on = writer_index_is_due(w); goes_on;) {
		AUTO_DROP struct snapshot *snapshot = NULL;

		TRY(store_snapshot(w->store, &snapshot, err));
		goes_on = index_keeper_step(&w->index, snapshot);
	}
	return 0;
}

bool writer_index_is_due(const struct writer *w)
{
	return w->index.waiting >= SMALLEST_GROUP;
}

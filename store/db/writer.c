#include "db/writer.h"

#include <time.h>
#include <unistd.h>

#include "db/build/tail_merge.h"
#include "db/catalog/name_list.h"
#include "db/catalog/templates.h"
#include "db/disk/directory.h"
#include "db/disk/swap.h"
#include "db/snapshot/volume.h"
#include "text/templates/miner.h"

struct writer {
	struct store *store;
	int lock;           /* -1 during a pause */
	uint64_t paused_at; /* the generation of the snapshot then */
	struct volume *volume;
	struct state state;
	struct dead_lines kill;
	struct interner hosts; /* those past state.hosts are not committed yet */
	struct miner *miner;   /* likewise; NULL until it is needed */
	pthread_rwlock_t hosts_lock;
	pthread_mutex_t miner_lock;
	struct changes changes;
	size_t from_young; /* at least the number of segments from the first young one on */
	bool stamped, forgetting;
};

static int take_over(struct store *store, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;

	TRY(store_snapshot(store, &snapshot, err));
	return env_take_over(snapshot->volume->env, err);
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
	if (snapshot->generation == w->paused_at)
		return 0;
	w->from_young = 0;
	vec_each(segment, &snapshot->segments)
		w->from_young += w->from_young || (*segment)->young;
	if (w->miner)
		miner_free(TAKE(w->miner));
	intern_clear(&w->hosts);
	for (uint32_t id = 0; id < intern_count(&snapshot->hosts->names); id++)
		intern(&w->hosts, intern_text(&snapshot->hosts->names, id));
	TRY(txn_begin(w->volume->env, &txn, err));
	TRY(state_get(&txn, &w->state, err));
	return 1;
}

static void init_locks(struct writer *w)
{
	pthread_rwlockattr_t kind;

	pthread_rwlockattr_init(&kind);
#ifdef __GLIBC__
	/* Every thread waits for the one that adds hosts, so those that look must let it in. */
	pthread_rwlockattr_setkind_np(&kind, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
#endif
	pthread_rwlock_init(&w->hosts_lock, &kind);
	pthread_rwlockattr_destroy(&kind);
	pthread_mutex_init(&w->miner_lock, NULL);
}

int writer_open(struct store *store, bool wait, struct writer **out, struct error *err)
{
	int lock = directory_lock(store_path(store), wait, err);

	TRY(lock);

	AUTO(writer_close_p) struct writer *w = NEW(struct writer);

	w->store = store;
	w->lock = lock;
	init_locks(w);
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
	vec_release(&w->kill.ranges);
	shared_drop(w->volume);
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

	TRY(store_snapshot(w->store, &snapshot, err));
	return templates_miner(snapshot, &w->miner, err);
}

int writer_templates(struct writer *w, struct shapes *shapes, struct error *err)
{
	if (!shapes->lines.len)
		return 0;
	pthread_mutex_lock(&w->miner_lock);

	int status = w->miner ? 0 : start_miner(w, err);

	if (status >= 0)
		miner_assign(w->miner, &shapes->texts, shapes->lines.at, shapes->standings.at,
			     shapes->templates.at);
	pthread_mutex_unlock(&w->miner_lock);
	TRY(status);
	vec_each(template, &shapes->templates)
		++*template;
	return 0;
}

void writer_put_segment(struct writer *w, struct chunk_writer *segment, bool batch_was_full)
{
	segment->segment.id = w->state.lines;
	segment->segment.serial = w->state.serial;
	segment->segment.batch_time = batch_time(w);
	segment->segment.young = !batch_was_full && is_small(&segment->segment);
	w->from_young += w->from_young || segment->segment.young;
	segment_put(&w->changes, &segment->segment, buf_slice(&segment->value));
	w->state.lines += segment->segment.lines;
	w->state.serial += segment->segment.lines;
}

void writer_put_source(struct writer *w, struct source *source, bool changed)
{
	if (source->id == w->state.sources) {
		source_put_names(&w->changes, source);
		w->state.sources++;
		changed = true;
	}
	if (changed)
		source->batch_time = batch_time(w);
	source_put(&w->changes, source);
}

void writer_put_tag(struct writer *w, uint32_t source, struct slice tag)
{
	source_put_tag(&w->changes, source, tag);
}

void writer_put_file(struct writer *w, uint32_t source, uint32_t index,
		     const struct source_file *file)
{
	source_file_put(&w->changes, source, index, file);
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

void writer_begin_forgetting(struct writer *w)
{
	int64_t now = time(NULL);

	/* A file of a recent batch may have this second as its mtime already. */
	if (w->state.latest_batch + SETTLING_SECONDS >= now)
		w->state.latest_batch = MAX(w->state.latest_batch, now + 1);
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
	if (!w->changes.list.len)
		return 0;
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
	return env_commit(w->volume->env, &w->changes, err);
}

int writer_merge_small(struct writer *w, struct error *err)
{
	int status;

	/* This spares a snapshot, which would load all the hosts. */
	if (w->from_young < 2)
		return 0;
	do {
		AUTO_DROP struct snapshot *snapshot = NULL;

		TRY(store_snapshot(w->store, &snapshot, err));
		status = tail_merge_step(snapshot, err);
	} while (status > 0);
	return status;
}

#include "db/writer.h"

#include <time.h>
#include <unistd.h>

#include "base/wire.h"
#include "db/directory.h"
#include "db/internal.h"
#include "db/name_list.h"
#include "db/templates.h"
#include "text/miner.h"

struct writer {
	struct store *store;
	int lock;
	struct state state;
	struct interner hosts; /* those past state.hosts are not committed yet */
	struct miner *miner;   /* likewise; NULL until it is needed */
	pthread_mutex_t names_lock;
	struct changes changes;
	bool stamped;
};

static int load(struct writer *w, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_TXN txn = { 0 };

	TRY(store_snapshot(w->store, &snapshot, err));
	for (uint32_t id = 0; id < intern_count(&snapshot->hosts->names); id++)
		intern(&w->hosts, intern_text(&snapshot->hosts->names, id));
	TRY(txn_begin(w->store->env, &txn, err));
	return state_get(&txn, &w->state, err);
}

int writer_open(struct store *store, bool wait, struct writer **out, struct error *err)
{
	int lock = directory_lock(store_path(store), wait, err);

	TRY(lock);

	AUTO(writer_close_p) struct writer *w = NEW(struct writer);

	w->store = store;
	w->lock = lock;
	pthread_mutex_init(&w->names_lock, NULL);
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
	pthread_mutex_destroy(&w->names_lock);
	close(w->lock);
	free(w);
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

void writer_lock_names(struct writer *w)
{
	pthread_mutex_lock(&w->names_lock);
}

void writer_unlock_names(struct writer *w)
{
	pthread_mutex_unlock(&w->names_lock);
}

int writer_host(struct writer *w, struct slice name, uint32_t *id, struct error *err)
{
	*id = intern(&w->hosts, name);
	if (*id > HOST_LIMIT)
		return error_set(err, E2BIG,
				 "a store holds at most %d hosts; if \"%.*s\" is no host, name the "
				 "file's format with --format",
				 HOST_LIMIT, FMT(name));
	return 0;
}

static int start_miner(struct writer *w, struct error *err)
{
	AUTO_DROP struct snapshot *snapshot = NULL;
	AUTO_DROP const struct templates *templates = NULL;

	TRY(store_snapshot(w->store, &snapshot, err));
	TRY(templates_get(snapshot, &templates, err));
	w->miner = miner_new();
	for (uint32_t id = 1; id <= snapshot->template_count; id++)
		miner_restore(w->miner, template_text(templates, id));
	return 0;
}

int writer_templates(struct writer *w, struct shapes *shapes, struct error *err)
{
	if (!shapes->lines.len)
		return 0;
	if (!w->miner)
		TRY(start_miner(w, err));
	miner_assign(w->miner, &shapes->texts, shapes->lines.at, shapes->templates.at);
	vec_each(template, &shapes->templates)
		++*template;
	return 0;
}

void writer_put_segment(struct writer *w, struct chunk_writer *segment)
{
	struct key key = { w->state.lines };
	AUTO_BUF value = { 0 };

	segment->segment.id = w->state.lines;
	segment->segment.batch_time = batch_time(w);
	segment_encode(&value, &segment->segment);
	changes_put(&w->changes, SPACE_SEGMENTS, key, buf_slice(&value));
	changes_put(&w->changes, SPACE_CHUNKS, key, buf_slice(&segment->value));
	w->state.lines += segment->segment.lines;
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

void writer_kill(struct writer *w, uint64_t segment, uint32_t start, uint32_t count)
{
	AUTO_BUF value = { 0 };

	put_uint(&value, count);
	put_int(&value, batch_time(w));
	changes_put(&w->changes, SPACE_DEAD, (struct key){ segment, start }, buf_slice(&value));
	w->state.dead++;
}

int writer_commit(struct writer *w, struct error *err)
{
	if (!w->changes.list.len)
		return 0;
	writer_lock_names(w);
	name_list_put(&w->changes, SPACE_HOSTS, &w->hosts, &w->state.hosts);
	if (w->miner)
		name_list_put(&w->changes, SPACE_TEMPLATES, miner_templates(w->miner),
			      &w->state.templates);
	writer_unlock_names(w);
	state_put(&w->changes, &w->state);
	w->stamped = false;
	return env_commit(w->store->env, &w->changes, err);
}

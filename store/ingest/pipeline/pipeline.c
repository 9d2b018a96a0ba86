#include "ingest/pipeline/pipeline.h"

#include <malloc.h>
#include <pthread.h>
#include <sched.h>

#include "base/memory_budget.h"
#include "ingest/pipeline/parallel_read.h"
#include "ingest/pipeline/stages.h"

enum {
	DEFAULT_MOST_THREADS = 16,
	/* A worker needs about three times its batch. */
	ALL_BATCHES = 32 << 20,
	LARGEST_BATCH = 12 << 20,
	SMALLEST_BATCH = 1 << 20,
	/* The more workers, the less of the heap is left for unusually large indexes. */
	LARGEST_BUDGET = 240 << 20,
	SMALLEST_BUDGET = 32 << 20,
};

/* Batches are numbered as they are submitted, and batch n lies in ring[n % size]. */
struct pipeline {
	struct writer *writer;
	struct ingest_report *report;
	struct rebuild_steps rebuild; /* or zero */
	size_t batch_bytes;
	VEC(pthread_t) workers;
	struct builder *own_builder;
	struct buf kept;
	struct commit_group group; /* belongs to the worker whose turn it is to commit */

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct batch **ring;
	size_t size;
	uint64_t submitted, taken, placed, settled, emptied, committed;
	bool closing;
	struct error failure;
};

/* Returns false if an earlier batch has failed. */
static bool await_turn(struct pipeline *p, const uint64_t *done, uint64_t turn)
{
	pthread_mutex_lock(&p->lock);
	while (*done != turn)
		pthread_cond_wait(&p->changed, &p->lock);

	bool go_on = !p->failure.code;

	pthread_mutex_unlock(&p->lock);
	return go_on;
}

static void end_turn(struct pipeline *p, uint64_t *done)
{
	pthread_mutex_lock(&p->lock);
	++*done;
	pthread_cond_broadcast(&p->changed);
	pthread_mutex_unlock(&p->lock);
}

/* Waiting for the disk is the same for one batch as for several, so the next may be waited for. */
static bool should_commit(struct pipeline *p, uint64_t turn)
{
	pthread_mutex_lock(&p->lock);

	bool is_last = turn + 1 == p->submitted;

	pthread_mutex_unlock(&p->lock);
	return is_last || commit_is_due(&p->group);
}

/* Takes a batch up to its commit. Returns false if it or an earlier one has failed. */
static bool build(struct pipeline *p, uint64_t turn, struct builder *builder,
		  struct chunk_writer **segment, struct error *err)
{
	const struct rebuild_steps *rebuild = p->rebuild.load ? &p->rebuild : NULL;
	struct batch *batch = p->ring[turn % p->size];

	batch_load(batch);

	bool sound = !rebuild || rebuild->load(rebuild->context, batch, *segment, err) >= 0;
	bool is_built = (*segment)->segment.lines;

	await_turn(p, &p->placed, turn);
	batch_place(batch);
	end_turn(p, &p->placed);
	if (sound && !is_built)
		batch_parse(batch, builder, p->writer);
	sound = await_turn(p, &p->settled, turn) && sound &&
		(is_built || batch_settle(batch, builder, p->writer, err) >= 0);
	end_turn(p, &p->settled);
	if (!sound || is_built)
		return sound;
	if (batch_seal(batch, builder, segment, err) < 0)
		return false;
	if (rebuild && *segment)
		rebuild->stamp(rebuild->context, batch, builder, *segment);
	return true;
}

/* Called and returns with the lock held. */
static void process_next(struct pipeline *p, struct builder **own)
{
	struct builder *builder = *own;
	uint64_t turn = p->taken++;
	struct batch *batch = p->ring[turn % p->size];
	AUTO(chunk_writer_release) struct chunk_writer copied = { 0 };
	struct chunk_writer *segment = &copied;
	struct error err = { 0 };

	pthread_mutex_unlock(&p->lock);

	bool sound = build(p, turn, builder, &segment, &err);

	/* The batch is filled again while the commit waits for the disk. */
	struct receipt receipt = batch_empty(batch);

	sound = await_turn(p, &p->committed, turn) && sound;
	end_turn(p, &p->emptied);
	if (sound)
		batch_stage(&receipt, segment, &p->group, p->writer, p->report);
	if (!sound || should_commit(p, turn))
		sound = batch_commit(&p->group, p->writer, p->report, &err) >= 0 && sound;
	receipt_release(&receipt);
	if (builder_is_oversized(builder)) {
		builder_free(builder);
		*own = builder_new();
	}

	pthread_mutex_lock(&p->lock);
	if (!sound && !p->failure.code)
		p->failure = err;
	p->committed++;
	pthread_cond_broadcast(&p->changed);
}

static void *work(void *context)
{
	struct pipeline *p = context;
	struct builder *builder = builder_new();

	pthread_mutex_lock(&p->lock);
	while (!p->closing || p->taken < p->submitted) {
		if (p->taken < p->submitted)
			process_next(p, &builder);
		else
			pthread_cond_wait(&p->changed, &p->lock);
	}
	pthread_mutex_unlock(&p->lock);
	builder_free(builder);
	return NULL;
}

unsigned pipeline_threads(const struct ingest_options *options)
{
	cpu_set_t cpus;

	if (options->threads)
		return options->threads;
	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return DEFAULT_MOST_THREADS; /* it fails on machines with more than 1,024 */
	return (unsigned)MIN(CPU_COUNT(&cpus), DEFAULT_MOST_THREADS);
}

/* Otherwise each thread's arena keeps the large blocks that it has freed. */
static void return_freed_memory(void)
{
#ifdef __GLIBC__
	mallopt(M_MMAP_THRESHOLD, 512 << 10);
	mallopt(M_TRIM_THRESHOLD, 1 << 20);
#endif
}

struct pipeline *pipeline_new(struct writer *writer, const struct ingest_options *options,
			      const struct rebuild_steps *rebuild, struct ingest_report *report)
{
	struct pipeline *p = NEW(struct pipeline);
	unsigned threads = pipeline_threads(options);
	pthread_t worker;

	p->batch_bytes = options->batch_bytes;
	if (!p->batch_bytes)
		p->batch_bytes = MAX(MIN(ALL_BATCHES / threads, LARGEST_BATCH), SMALLEST_BATCH);
	return_freed_memory();
	memory_budget_set(MAX(LARGEST_BUDGET / threads, SMALLEST_BUDGET));
	if (rebuild)
		p->rebuild = *rebuild;
	p->writer = writer;
	p->report = report;
	pthread_mutex_init(&p->lock, NULL);
	pthread_cond_init(&p->changed, NULL);
	while (threads > 1 && p->workers.len < threads && !pthread_create(&worker, NULL, work, p))
		vec_push(&p->workers, worker);
	p->own_builder = p->workers.len ? NULL : builder_new();
	p->size = p->workers.len + 1;
	p->ring = xcalloc(p->size, sizeof(struct batch *));
	return p;
}

void pipeline_free(struct pipeline *p)
{
	pthread_mutex_lock(&p->lock);
	p->closing = true;
	pthread_cond_broadcast(&p->changed);
	pthread_mutex_unlock(&p->lock);
	vec_each(worker, &p->workers)
		pthread_join(*worker, NULL);
	for (size_t i = 0; i < p->size; i++)
		if (p->ring[i])
			batch_free(p->ring[i]);
	if (p->own_builder)
		builder_free(p->own_builder);
	pthread_cond_destroy(&p->changed);
	pthread_mutex_destroy(&p->lock);
	vec_release(&p->workers);
	buf_release(&p->kept);
	free(p->ring);
	free(p);
}

size_t pipeline_batch_bytes(const struct pipeline *p)
{
	return p->batch_bytes;
}

struct batch *pipeline_batch(struct pipeline *p)
{
	struct batch **batch = &p->ring[p->submitted % p->size];

	if (!*batch)
		*batch = batch_new();
	if (p->rebuild.load && !(*batch)->was)
		(*batch)->was = xrealloc(NULL, SEGMENT_LINES, sizeof(*(*batch)->was));
	return *batch;
}

/* Submits the batch, and waits until at most `allowed` are not `done`. */
static int submit(struct pipeline *p, const uint64_t *done, size_t allowed, struct error *err)
{
	pthread_mutex_lock(&p->lock);
	p->submitted++;
	pthread_cond_broadcast(&p->changed);
	if (p->own_builder)
		process_next(p, &p->own_builder);
	while (p->submitted - *done > allowed)
		pthread_cond_wait(&p->changed, &p->lock);

	int code = p->failure.code;

	if (code)
		*err = p->failure;
	pthread_mutex_unlock(&p->lock);
	return -code;
}

int pipeline_submit(struct pipeline *p, size_t keep_from, struct error *err)
{
	buf_set(&p->kept, slice_from(buf_slice(&pipeline_batch(p)->text), keep_from));
	pipeline_batch(p)->full = true;
	TRY(submit(p, &p->emptied, p->size - 1, err));
	buf_add(&pipeline_batch(p)->text, buf_slice(&p->kept));
	return 0;
}

void pipeline_await_placed(struct pipeline *p)
{
	await_turn(p, &p->placed, p->submitted);
}

int pipeline_drain(struct pipeline *p, struct error *err)
{
	pipeline_batch(p)->full = false;
	TRY(submit(p, &p->committed, 0, err));
	return writer_tidy(p->writer, err);
}

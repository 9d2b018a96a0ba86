/* A session has the writers' lock only while it has something to store. */
#include <unistd.h>

#include "base/clock.h"
#include "db/disk/directory.h"
#include "ingest/session.h"
#include "ingest/stop.h"

enum {
	RETRY_MS = 3,
	TURN_MS = 250,     /* after which it makes way for a writer that waits */
	COURTESY_MS = 50,  /* for that writer to take the lock */
	SILENCE_MS = 2000, /* of waiting, before it says so */
	LAST_TRY_MS = 3000 /* to store what was read, once it is to stop */
};

void session_release(struct session *s)
{
	if (s->pipeline)
		pipeline_free(s->pipeline);
	if (s->writer)
		writer_close(s->writer);
	shared_drop(s->target);
	shared_drop(s->snapshot);
	intern_release(&s->pending);
	vec_release(&s->pending_times);
	intern_release(&s->vain_keys);
	neighbours_release(&s->neighbours);
	pattern_use_release(&s->pattern_use);
	id_list_release(&s->to_read_again);
	vec_each(log, &s->lost_logs)
		free(log->path);
	vec_release(&s->lost_logs);
}

uint64_t pending_key(enum pending_kind kind, struct slice text, uint64_t number)
{
	return slice_hash(text, slice_hash(number_key(&number), kind));
}

void session_note(struct session *s, uint64_t key, int64_t last_time)
{
	uint32_t id = intern(&s->pending, number_key(&key));

	if (id == s->pending_times.len)
		vec_push(&s->pending_times, last_time);
	s->pending_times.at[id] = MAX(s->pending_times.at[id], last_time);
}

bool session_is_pending(const struct session *s, uint64_t key)
{
	return intern_find(&s->pending, number_key(&key)) != INTERN_NONE;
}

bool session_is_pending_past(const struct session *s, uint64_t key, int64_t time)
{
	uint32_t id = intern_find(&s->pending, number_key(&key));

	return id != INTERN_NONE &&
	       (s->pending_times.at[id] == TIME_NONE || s->pending_times.at[id] > time);
}

int session_refresh(struct session *s)
{
	intern_clear(&s->pending);
	s->pending_times.len = 0;
	if (s->target && s->target->years_end) {
		s->last_dated.source = s->target->source.id;
		s->last_dated.years_end = s->target->years_end;
	}
	shared_drop(TAKE(s->target));
	shared_drop(TAKE(s->snapshot));
	TRY(store_snapshot(s->store, &s->snapshot, s->err));
	s->source_count = s->snapshot->source_count;
	return 0;
}

int session_drain(struct session *s)
{
	if (s->locked)
		TRY(pipeline_drain(s->pipeline, s->err));
	return session_refresh(s);
}

int session_start(struct session *s)
{
	zone_of_process(); /* must first be called while there is one thread */
	s->threads = pipeline_threads(s->options);
	return session_refresh(s);
}

static int try_lock(struct session *s)
{
	if (s->writer)
		return writer_resume(s->writer, s->err);
	TRY(writer_open(s->store, false, &s->writer, s->err));
	s->pipeline = pipeline_new(s->writer, s->options, NULL, s->report);
	s->batch_bytes = pipeline_batch_bytes(s->pipeline);
	return 0;
}

static int await_lock(struct session *s)
{
	int64_t start = clock_ms();
	int64_t give_up = INT64_MAX;
	int status;

	while ((status = try_lock(s)) == -EAGAIN) {
		int64_t now = clock_ms();

		if (stop_requested())
			give_up = MIN(give_up, now + LAST_TRY_MS);
		if (now > give_up)
			return stop_check(s->err);
		if (now - start > SILENCE_MS && !s->has_told_of_waiting) {
			report_say(s->report, SEVERITY_NOTICE,
				   "%s: waiting for another writer to finish",
				   store_path(s->store));
			s->has_told_of_waiting = true;
		}
		usleep(RETRY_MS * (now - start > SILENCE_MS ? 10000 : 1000));
	}
	return status;
}

int session_lock(struct session *s)
{
	const char *path = store_path(s->store);

	if (s->locked)
		return 0;
	for (int waited = 0; waited < COURTESY_MS && directory_is_wanted(path); waited++)
		usleep(1000);

	int queued = directory_queue(path);
	int status = await_lock(s);

	if (queued >= 0)
		close(queued);
	TRY(status);
	s->locked = true;
	s->locked_at_ms = clock_ms();
	return session_refresh(s);
}

int session_unlock(struct session *s)
{
	if (!s->locked)
		return 0;
	TRY(session_drain(s));
	intern_clear(&s->vain_keys);
	s->locked = false;
	return writer_pause(s->writer, s->err);
}

bool session_should_yield(struct session *s)
{
	int64_t now = clock_ms();

	/*
	 * This runs before every file, and asking costs as much as an unchanged file does. So it
	 * asks at most once a millisecond.
	 */
	if (!s->locked || now - s->locked_at_ms <= TURN_MS || now == s->unwanted_at_ms)
		return false;
	if (directory_is_wanted(store_path(s->store)))
		return true;
	s->unwanted_at_ms = now;
	return false;
}

int session_conclude(struct session *s)
{
	TRY(session_unlock(s));
	vec_each(log, &s->lost_logs) {
		report_say(
			s->report, SEVERITY_WARNING,
			"%s: lines may be missing: it was replaced since the last ingest, and the "
			"earlier file was not found; name its rotations too, or ingest more often",
			log->path);
		free(log->path);
	}
	s->lost_logs.len = 0;
	if (!s->is_shard && !stop_requested())
		pattern_use_tell(&s->pattern_use, s->report, s->follows);
	if (!s->to_read_again.ids.len || !s->options->read_again || stop_requested())
		return 0;
	vec_sort(&s->to_read_again.ids, compare_u32);
	TRY(s->options->read_again(s->store, &s->to_read_again, s->options, s->report, s->err));
	s->to_read_again.ids.len = 0;
	return session_refresh(s);
}

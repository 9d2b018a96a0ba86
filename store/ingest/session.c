/* A session has the writers' lock only while it has something to store. */
#include <unistd.h>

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
	intern_release(&s->identities);
	intern_release(&s->names);
}

int session_start(struct session *s)
{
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
	s->locked = false;
	return writer_pause(s->writer, s->err);
}

bool session_should_yield(struct session *s)
{
	return s->locked && clock_ms() - s->locked_at_ms > TURN_MS &&
	       directory_is_wanted(store_path(s->store));
}

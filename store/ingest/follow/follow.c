/* The follower's loop: wait, find what has changed, and store that in one round. */
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "ingest/follow/follower.h"

enum {
	PAUSE_MS =
		100, /* from the start of a round to the next, so that a stream comes in batches */
	BACKLOG = 1 << 20,
	SPARE_DESCRIPTORS = 48,
	MOST_OPEN = 8192,
	MOST_LOOKS = 2,
	MOST_REMEMBERED = 16 << 20, /* bytes of messages */
};

/* Passes each message on once, as every scan meets a lasting problem again. */
struct messages {
	struct ingest_report *report;
	void (*say)(void *context, enum severity severity, const char *message);
	void *context;
	pthread_mutex_t lock;
	struct interner said;
};

static void say_once(void *context, enum severity severity, const char *message)
{
	struct messages *m = context;

	pthread_mutex_lock(&m->lock);
	if (m->said.text.len > MOST_REMEMBERED)
		intern_clear(&m->said);

	uint32_t count = intern_count(&m->said);

	if (intern(&m->said, slice_of(message)) == count)
		m->say(m->context, severity, message);
	else
		m->report->failures -= severity == SEVERITY_FAILURE;
	pthread_mutex_unlock(&m->lock);
}

static void note_skipped(void *context, bool failed, const char *message)
{
	struct session *s = context;

	s->report->files_skipped += !failed && !s->is_caught_up;
	report_say(s->report, failed ? SEVERITY_FAILURE : SEVERITY_NOTICE, "%s", message);
}

static void note_directory(void *context, const struct walk_root *origin, const char *path)
{
	watch_folder(context, origin, path, NULL);
}

static size_t descriptors_to_spare(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return SPARE_DESCRIPTORS;

	struct rlimit raised = { MIN(limit.rlim_max, 2 * (rlim_t)MOST_OPEN), limit.rlim_max };

	if (raised.rlim_cur > limit.rlim_cur && !setrlimit(RLIMIT_NOFILE, &raised))
		limit = raised;
	return MIN(MAX(limit.rlim_cur, SPARE_DESCRIPTORS + 4) - SPARE_DESCRIPTORS, MOST_OPEN);
}

static int64_t family_due(const struct followed_source *family)
{
	int64_t due = NEVER;

	vec_each(t, &family->tracks)
		due = MIN(due, (*t)->due_ms);
	return due;
}

/* Says when the next round is due. */
static int store_round(struct follower *f, bool is_last, int64_t *next_ms)
{
	size_t kept = 0;

	for (size_t i = 0; i < f->due.len; i++)
		if (!stop_requested() || f->session.is_caught_up)
			TRY(family_read(f, f->due.at[i], is_last));
	TRY(session_unlock(&f->session));
	*next_ms = NEVER;
	vec_each(family, &f->due) {
		int64_t due = family_due(*family);

		(*family)->is_due = due != NEVER;
		*next_ms = MIN(*next_ms, due);
		if (due != NEVER)
			f->due.at[kept++] = *family;
		else if (!(*family)->tracks.len)
			family_free(f, *family);
	}
	f->due.len = kept;
	vec_each(p, &f->pipes)
		pipe_trim(p);
	return 0;
}

/*
 * A file may be rotated between the listing of its name and the opening. Then the new one is found
 * without the old, whose lines come first. A second look, which starts after the opening, has both.
 */
static void look_again(struct follower *f)
{
	for (int i = 0; i < MOST_LOOKS && f->has_new_current && !stop_requested(); i++) {
		f->has_new_current = false;
		if (f->inotify >= 0)
			watch_read_events(f);
		if (f->has_gaps || !f->scan_due_ms)
			discover_all(f);
	}
	f->has_new_current = false;
}

/* Gives 1 if it must look again within a tick. */
static int look_around(struct follower *f)
{
	if (stop_take_nudge()) {
		report_say(f->session.report, SEVERITY_NOTICE,
			   "still following after SIGHUP; SIGTERM or SIGINT stops it");
		f->scan_due_ms = 0;
	}
	vec_each(p, &f->pipes)
		TRY(pipe_read(f, p));
	if (f->inotify >= 0)
		watch_read_events(f);

	bool polls = tracks_poll(f);

	if (f->scan_due_ms <= clock_ms()) {
		TRY(session_refresh(
			&f->session)); /* which lets go of a compacted store's old file */
		discover_all(f);
	}
	look_again(f);
	return polls || f->polled_is_stale;
}

static int timeout_until(int64_t when_ms)
{
	return (int)MAX(MIN(when_ms - clock_ms(), INT32_MAX), 0);
}

/* Pipes are emptied during the pause too, or their writers would wait for it. */
static int await_news(struct follower *f, int64_t earliest_ms, int64_t latest_ms)
{
	AUTO_FREE VEC(struct pollfd) fds = { 0 };
	uint64_t backlog = 0;

	while (!stop_requested() && backlog < BACKLOG) {
		bool pauses = clock_ms() < earliest_ms;

		fds.len = 0;
		vec_push(&fds, (struct pollfd){ pauses ? -1 : stop_descriptor(), POLLIN });
		vec_push(&fds, (struct pollfd){ pauses ? -1 : f->inotify, POLLIN });
		vec_each(p, &f->pipes)
			vec_push(&fds, (struct pollfd){ p->fd, POLLIN });
		poll(fds.at, fds.len, timeout_until(pauses ? earliest_ms : latest_ms));
		if (!pauses)
			break;
		vec_each(p, &f->pipes) {
			uint64_t before = p->size;

			TRY(pipe_read(f, p));
			backlog += p->size - before;
			latest_ms = p->size > before || p->track->due_ms == 0 ? 0 : latest_ms;
		}
	}
	return 0;
}

static bool has_inputs(const struct follower *f)
{
	vec_each(p, &f->pipes)
		if (p->fd >= 0)
			return true;
	return f->paths.len;
}

static int follow(struct follower *f)
{
	int64_t next_ms;

	while (!stop_requested() && has_inputs(f)) {
		int64_t start_ms = clock_ms();
		int polls = look_around(f);

		TRY(polls);
		TRY(store_round(f, false, &next_ms));
		f->session.is_caught_up |= !stop_requested();
		next_ms = MIN(MIN(next_ms, f->scan_due_ms), polls ? start_ms + TICK_MS : NEVER);
		if (has_inputs(f))
			TRY(await_news(f, start_ms + PAUSE_MS, next_ms));
	}
	if (f->has_gaps && f->session.is_caught_up)
		f->scan_due_ms = 0;
	TRY(look_around(f));
	vec_each(p, &f->pipes) {
		pipe_end(f, p);
		TRY(family_read(f, p->track->family, true));
	}
	return store_round(f, true, &next_ms);
}

static void follower_release(struct follower *f)
{
	session_release(&f->session);
	tracks_release(f);
	watch_prune(f, true);
	if (f->inotify >= 0)
		close(f->inotify);
	vec_each(p, &f->pipes)
		if (p->fd >= 0)
			close(p->fd);
	vec_release(&f->pipes);
	vec_release(&f->paths);
	intern_release(&f->arguments);
}

static int follow_paths(struct session session, char *const *paths, size_t count)
{
	AUTO(follower_release)
	struct follower f = { session, .started = time(NULL), .inotify = -1,
			      .open_limit = descriptors_to_spare() };

	f.session.follows = true;
	f.visitor = session_visitor(&f.session);
	f.visitor.skipped = note_skipped;
	f.visitor.enters = note_directory;
	TRY(session_start(&f.session));
	for (size_t i = 0; i < count; i++) {
		if (is_pipe_argument(paths[i]))
			TRY(pipe_add(&f, paths[i]));
		else
			vec_push(&f.paths, paths[i]);
	}
	watch_start(&f);
	return follow(&f);
}

int ingest_follow(struct store *store, char *const *paths, size_t count,
		  const struct ingest_options *options, struct ingest_report *report,
		  struct error *err)
{
	struct messages m = { report, report->say, report->context, PTHREAD_MUTEX_INITIALIZER };

	report->say = say_once;
	report->context = &m;

	int status = follow_paths((struct session){ store, options, report, err }, paths, count);

	report->say = m.say;
	report->context = m.context;
	intern_release(&m.said);
	return status;
}

/*
 * The follower's loop: wait, find what has changed, and store that in one round.
 *
 * - A file that is renamed or removed is read on through its descriptor, while it has a writer.
 * - If a file is truncated or overwritten, any rotated copy is read before the new content.
 * - A last line without LF waits for it, or for a rotation.
 * - A named pipe waits for its next writer. Standard input ends the follower, if it has no other
 *   path.
 * - SIGTERM and SIGINT commit and end with status 0. SIGHUP looks at every path again. SIGKILL
 *   loses what a pipe has brought since the last round.
 */
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "ingest/follow/follower.h"
#include "ingest/walk/safe_open.h"

enum {
	/* The least time from one round's start to the next, so that a stream comes in batches. */
	PAUSE_MS = 100,
	BACKLOG = 1 << 20,
	SPARE_DESCRIPTORS = 48,
	MOST_OPEN = 8192,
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

static void skip_in_silence(UNUSED void *context, UNUSED bool failed, UNUSED const char *message)
{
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

/* Files that have left their name come first, as their lines are older than any at that name. */
static int read_due(struct follower *f, bool is_last, bool leaving)
{
	for (size_t i = 0; i < f->due.len && (!stop_requested() || f->session.is_caught_up); i++) {
		struct track *t = f->due.at[i];

		if (!t || (t->is_rotated && t->mark) != leaving ||
		    (is_last ? t->due_ms == NEVER : t->due_ms > clock_ms()))
			continue;

		int done = track_read(f, t, is_last);

		TRY(done);
		if (done)
			track_free(f, t);
	}
	return 0;
}

/*
 * Reads the rotations of missing files. One may have appeared and been rotated between two looks.
 */
static int read_missing(struct follower *f)
{
	struct input_visitor visitor = f->session.visitor;

	visitor.skipped = skip_in_silence;
	for (uint32_t i = 0; i < intern_count(&f->missing); i++) {
		AUTO_FREE char *path = slice_dup(intern_text(&f->missing, i));

		if (access(path, F_OK))
			TRY(input_walk(&path, 1, &visitor));
	}
	intern_clear(&f->missing);
	return 0;
}

/* Stores all that is due. Sets `next_ms` to when the next round is due. */
static int store_round(struct follower *f, bool is_last, int64_t *next_ms)
{
	size_t kept = 0;

	TRY(read_due(f, is_last, true));
	TRY(read_missing(f));
	TRY(read_due(f, is_last, false));
	vec_each(p, &f->pipes)
		TRY(pipe_store(&(*p)->pipe, is_last));
	TRY(session_conclude(&f->session));
	*next_ms = NEVER;
	vec_each(t, &f->due) {
		if (!*t)
			continue;
		*next_ms = MIN(*next_ms, (*t)->due_ms);
		if (((*t)->is_due = (*t)->due_ms != NEVER))
			f->due.at[kept++] = *t;
	}
	f->due.len = kept;
	return 0;
}

/* Finds what has changed. Returns 1 if it must look again within a tick. */
static int look_around(struct follower *f)
{
	if (stop_take_nudge()) {
		report_say(f->session.report, SEVERITY_NOTICE,
			   "still following after SIGHUP; SIGTERM or SIGINT stops it");
		f->scan_due_ms = 0;
	}
	vec_each(p, &f->pipes)
		TRY(pipe_read(&(*p)->pipe));
	if (f->inotify >= 0)
		watch_read_events(f);

	bool polls = tracks_poll(f);

	if (f->scan_due_ms <= clock_ms()) {
		TRY(session_refresh(
			&f->session)); /* Refreshing lets go of a compacted store's old file. */
		discover_all(f);
	}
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
			vec_push(&fds, (struct pollfd){ (*p)->pipe.fd, POLLIN });
		poll(fds.at, fds.len, timeout_until(pauses ? earliest_ms : latest_ms));
		if (!pauses)
			break;
		vec_each(followed, &f->pipes) {
			struct pipe *p = &(*followed)->pipe;
			uint64_t before = p->size;

			TRY(pipe_read(p));
			backlog += p->size - before;
			latest_ms = p->size > before || (p->fd < 0 && !p->is_done) ? 0 : latest_ms;
		}
	}
	return 0;
}

static bool has_inputs(const struct follower *f)
{
	vec_each(p, &f->pipes)
		if ((*p)->pipe.fd >= 0)
			return true;
	return f->paths.len;
}

static int follow(struct follower *f)
{
	enum { CATCH_UP_MS = 60000 };
	int64_t catch_up_ms = clock_ms() + CATCH_UP_MS;
	int64_t next_ms;

	while (!stop_requested() && has_inputs(f)) {
		int64_t start_ms = clock_ms();
		int polls = look_around(f);

		TRY(polls);
		TRY(store_round(f, false, &next_ms));
		f->session.is_caught_up |= !stop_requested();
		if (f->session.options->catch_up && start_ms >= catch_up_ms) {
			f->session.options->catch_up(f->session.store);
			catch_up_ms = clock_ms() + CATCH_UP_MS;
		}
		next_ms = MIN(MIN(next_ms, f->scan_due_ms), polls ? start_ms + TICK_MS : NEVER);
		if (has_inputs(f))
			TRY(await_news(f, start_ms + PAUSE_MS, next_ms));
	}
	if (f->has_gaps && f->session.is_caught_up)
		f->scan_due_ms = 0;
	TRY(look_around(f));
	return store_round(f, true, &next_ms);
}

static void follower_release(struct follower *f)
{
	session_release(&f->session);
	tracks_release(f);
	watch_prune(f, true);
	if (f->inotify >= 0)
		close(f->inotify);
	vec_each(p, &f->pipes) {
		pipe_release(&(*p)->pipe);
		walk_release(&(*p)->walk);
		free(*p);
	}
	vec_release(&f->pipes);
	vec_release(&f->paths);
	intern_release(&f->arguments);
	intern_release(&f->missing);
}

static bool is_pipe_argument(const char *path)
{
	struct stat st;

	return names_descriptor(slice_of(path)) ||
	       (!stat(path, &st) && (S_ISFIFO(st.st_mode) || S_ISCHR(st.st_mode)));
}

static int add_pipe(struct follower *f, char *path)
{
	const struct input_visitor *visitor = &f->session.visitor;
	bool is_stdin = !strcmp(path, "-");
	int fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : safe_open(path, OPEN_FLAGS);
	struct stat st;

	if (fd < 0 || fstat(fd, &st)) {
		report_skipped(visitor, true, "%s: %s", path, safe_open_failure(errno));
		return 0;
	}

	struct followed_pipe *p = NEW(struct followed_pipe);
	const struct listing *l = &p->walk.listing;

	vec_push(&f->pipes, p);
	walk_list(&p->walk, &path, 1, visitor);
	p->pipe = (struct pipe){ &f->session,
				 { visitor, l, l->entries.at, l->entries.at,
				   is_stdin ? "stdin" : path, file_status_of(fd, &st) },
				 fd,
				 S_ISFIFO(st.st_mode) && !names_descriptor(slice_of(path)),
				 .is_done = !l->entries.len };
	return pipe_start(&p->pipe);
}

static int follow_paths(struct session session, char *const *paths, size_t count)
{
	AUTO(follower_release)
	struct follower f = { session, .inotify = -1, .open_limit = descriptors_to_spare() };

	f.session.follows = true;
	f.session.visitor = session_visitor(&f.session);
	f.session.visitor.skipped = note_skipped;
	f.session.visitor.enters = note_directory;
	TRY(session_start(&f.session));
	for (size_t i = 0; i < count; i++) {
		if (is_pipe_argument(paths[i]))
			TRY(add_pipe(&f, paths[i]));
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

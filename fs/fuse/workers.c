#include "fs/fuse/workers.h"

#include <fuse_lowlevel.h>
#include <linux/fuse.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "base/alloc.h"
#include "base/clock.h"

enum { MOST_LISTENING = 32, STREAK = 16, LARGE_READ = 64 << 10 };
#define WATCH_NS (2 * NANOS / 1000)
/* Once so many looks in a row have been in vain, the thread sleeps for so many requests. */
enum { LOOK_NS = 40000, MOST_MISSES = 3, SLEEPS = 64 };

struct worker {
	struct workers *all;
	pthread_t thread;
	enum { WORKER_NONE, WORKER_LISTENING, WORKER_BUSY, WORKER_ENDED } state;
	bool alone;      /* in a streak */
	uint32_t misses; /* and from MOST_MISSES on, sleeps */
};

struct workers {
	struct fuse_session *session;
	sem_t wake_main; /* unlike a condition, a signal ends the wait for it */
	pthread_mutex_t lock;
	uint32_t listening;
	uint32_t caller, streak; /* of the last requests, and how many up to STREAK */
	uint64_t taken;          /* requests so far */
	bool watched;
	int failure; /* an errno */
	struct worker at[MAX_THREADS];
};

static void *work(void *context);

/* With the lock. Returns an errno. */
static int start_listener(struct workers *all)
{
	struct worker *w = all->at;

	while (w->state == WORKER_LISTENING || w->state == WORKER_BUSY)
		if (++w == all->at + MAX_THREADS)
			return EAGAIN;
	if (w->state == WORKER_ENDED)
		pthread_join(w->thread, NULL);
	w->all = all;

	int cause = pthread_create(&w->thread, NULL, work, w);

	w->state = cause ? WORKER_NONE : WORKER_LISTENING;
	all->listening += !cause;
	return cause;
}

/* The kernel reads ahead in a large file, so one caller may have several such reads under way. */
static bool is_bulk_read(const struct fuse_in_header *header)
{
	const struct fuse_read_in *read = (const void *)(header + 1);

	return header->opcode == FUSE_READ && read->size >= LARGE_READ &&
	       read->offset >= LARGE_READ;
}

static void count_streak(struct workers *all, const struct fuse_in_header *header)
{
	/* These have no caller. Nor has a request from another pid namespace. */
	if (header->opcode == FUSE_RELEASE || header->opcode == FUSE_RELEASEDIR ||
	    header->opcode == FUSE_FORGET || header->opcode == FUSE_BATCH_FORGET)
		return;
	if (header->pid && header->pid == all->caller && !is_bulk_read(header))
		all->streak += all->streak < STREAK;
	else
		all->streak = 0;
	all->caller = header->pid;
}

/* Sees to it that the next request will be heard. */
static void begin_request(struct worker *w, const struct fuse_in_header *header)
{
	struct workers *all = w->all;

	pthread_mutex_lock(&all->lock);
	w->state = WORKER_BUSY;
	all->listening--;
	all->taken++;
	count_streak(all, header);
	if (!all->listening && all->streak < STREAK) {
		start_listener(all); /* if it cannot, requests wait for a thread to come free */
	} else if (!all->listening && !all->watched) {
		all->watched = true;
		sem_post(&all->wake_main);
	}
	pthread_mutex_unlock(&all->lock);
}

/* Returns whether the thread is to listen again. */
static bool end_request(struct worker *w)
{
	struct workers *all = w->all;

	pthread_mutex_lock(&all->lock);

	bool listens = all->listening < (all->streak < STREAK ? MOST_LISTENING : 1);

	w->state = listens ? WORKER_LISTENING : WORKER_ENDED;
	w->alone = listens && all->streak == STREAK;
	all->listening += listens;
	pthread_mutex_unlock(&all->lock);
	return listens;
}

static void end_session(struct worker *w, int cause)
{
	struct workers *all = w->all;

	pthread_mutex_lock(&all->lock);
	all->failure = all->failure ? all->failure : cause;
	fuse_session_exit(all->session);
	w->state = WORKER_ENDED;
	sem_post(&all->wake_main);
	pthread_mutex_unlock(&all->lock);
}

/* Looking is in vain if the caller is slow, or needs this very core to make its next request. */
static void look_for_next(struct worker *w)
{
	struct pollfd device = { fuse_session_fd(w->all->session), POLLIN };

	if (w->misses < MOST_MISSES) {
		for (int64_t until = steady_ns() + LOOK_NS; steady_ns() < until;) {
			if (poll(&device, 1, 0)) {
				w->misses = 0;
				return;
			}
		}
	}
	w->misses = (w->misses + 1) % (MOST_MISSES + SLEEPS);
}

static void *work(void *context)
{
	struct worker *w = context;
	struct fuse_session *session = w->all->session;
	struct fuse_buf request = { 0 }; /* in memory, as there is no handler that takes a pipe */
	sigset_t stop;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTERM);
	pthread_sigmask(SIG_UNBLOCK, &stop, NULL);
	for (bool listens = true; listens;) {
		int got = fuse_session_exited(session)
				  ? 0
				  : fuse_session_receive_buf(session, &request);

		if (got > 0) {
			begin_request(w, request.mem);
			fuse_session_process_buf(session, &request);
			listens = end_request(w);
			if (w->alone)
				look_for_next(w);
		} else if (got != -EINTR) {
			end_session(w, -got);
			listens = false;
		}
	}
	free(request.mem);
	return NULL;
}

/* A signal that comes just before a wait does not end it, so no wait is long. */
static void watch(struct workers *all)
{
	for (int64_t wait_ns = NANOS; !fuse_session_exited(all->session);) {
		int64_t until = steady_ns() + wait_ns;

		pthread_mutex_lock(&all->lock);

		uint64_t seen = all->taken;

		pthread_mutex_unlock(&all->lock);

		bool timed_out = sem_clockwait(&all->wake_main, CLOCK_MONOTONIC,
					       &(struct timespec){ until / NANOS, until % NANOS });

		pthread_mutex_lock(&all->lock);
		if (timed_out && all->taken == seen) {
			all->watched = false;
			if (!all->listening)
				start_listener(all);
		}
		wait_ns = all->watched ? WATCH_NS : NANOS;
		pthread_mutex_unlock(&all->lock);
	}
}

/* SIGTERM ends a listener's read. It is sent until it has, as the read may not have begun. */
static bool stop_listeners(struct workers *all)
{
	bool any_left = false;

	pthread_mutex_lock(&all->lock);
	for (struct worker *w = all->at; w < all->at + MAX_THREADS; w++) {
		if (w->state == WORKER_LISTENING)
			pthread_kill(w->thread, SIGTERM); /* NOLINT: libfuse handles it */
		any_left |= w->state == WORKER_LISTENING || w->state == WORKER_BUSY;
	}
	pthread_mutex_unlock(&all->lock);
	return any_left;
}

int workers_run(struct fuse_session *session, struct error *err)
{
	AUTO_FREE struct workers *all = NEW(struct workers);

	all->session = session;
	sem_init(&all->wake_main, 0, 0);
	pthread_mutex_init(&all->lock, NULL);
	pthread_mutex_lock(&all->lock);

	int cause = start_listener(all);

	pthread_mutex_unlock(&all->lock);
	if (!cause)
		watch(all);
	while (stop_listeners(all))
		nanosleep(&(struct timespec){ 0, WATCH_NS }, NULL);
	for (struct worker *w = all->at; w < all->at + MAX_THREADS; w++)
		if (w->state == WORKER_ENDED)
			pthread_join(w->thread, NULL);
	pthread_mutex_destroy(&all->lock);
	sem_destroy(&all->wake_main);
	cause = cause ? cause : all->failure;
	return cause ? error_set(err, cause, "FUSE failed: %s", strerror(cause)) : 0;
}

#include "base/spare_thread.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"

enum { IDLE_SECONDS = 60, PINNED_NS = 4000000 };

struct spare_thread {
	pthread_t thread;
	pthread_cond_t called;
	struct task *task; /* NULL while it is idle */
	bool running;
	cpu_set_t allowed;    /* its starter's cores */
	int64_t pinned_until; /* when a long task may go to any of them; 0 once it has */
	struct spare_thread *next_idle;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static struct spare_thread *idle;
static int busy;

static void make_idle(struct spare_thread *h)
{
	h->task->worker = NULL;
	h->task = NULL;
	h->running = false;
	h->next_idle = idle;
	idle = h;
	busy--;
}

static bool wait_for_task(struct spare_thread *h)
{
	struct timespec until;

	clock_gettime(CLOCK_MONOTONIC, &until);
	until.tv_sec += IDLE_SECONDS;
	while (!h->task && !pthread_cond_clockwait(&h->called, &lock, CLOCK_MONOTONIC, &until))
		;
	return h->task;
}

static void *serve(void *context)
{
	struct spare_thread *h = context;
	struct spare_thread **link = &idle;

	/* So that it never takes the core from the thread that wakes it. */
	if (sched_getscheduler(0) == SCHED_OTHER)
		sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	pthread_mutex_lock(&lock);
	while (wait_for_task(h)) {
		h->running = true;
		pthread_mutex_unlock(&lock);
		h->task->run(h->task->context);
		pthread_mutex_lock(&lock);
		make_idle(h);
		pthread_cond_broadcast(&finished);
	}
	while (*link != h)
		link = &(*link)->next_idle;
	*link = h->next_idle;
	pthread_mutex_unlock(&lock);
	pthread_cond_destroy(&h->called);
	free(h);
	return NULL;
}

/* A child has none of its parent's threads. */
static void forget_threads(void)
{
	lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	idle = NULL;
	busy = 0;
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, forget_threads);
}

/* It takes no signals, which are meant to interrupt what the other threads wait for. */
static struct spare_thread *spare_thread_new(const cpu_set_t *cores)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct spare_thread *h = NEW(struct spare_thread);
	pthread_attr_t attributes;
	sigset_t blocked;

	pthread_once(&once, watch_forks);
	pthread_cond_init(&h->called, NULL);
	sigfillset(&blocked);
	sigdelset(&blocked, SIGSEGV);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGFPE);
	sigdelset(&blocked, SIGABRT);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &blocked);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	pthread_attr_setaffinity_np(&attributes, sizeof(*cores), cores);
	if (pthread_create(&h->thread, &attributes, serve, h)) {
		pthread_cond_destroy(&h->called);
		free(TAKE(h));
	}
	pthread_attr_destroy(&attributes);
	return h;
}

static struct spare_thread *take_thread(const cpu_set_t *cores)
{
	struct spare_thread *h = idle;

	if (!h)
		return spare_thread_new(cores);
	idle = h->next_idle;
	pthread_setaffinity_np(h->thread, sizeof(*cores), cores);
	return h;
}

/* Left to itself, the scheduler often runs a short task on a core that is about to be busy. */
static bool start(struct task *task, bool here)
{
	int own = sched_getcpu();
	cpu_set_t allowed;
	cpu_set_t cores;

	if (own < 0 || sched_getaffinity(0, sizeof(allowed), &allowed))
		return false;
	CPU_ZERO(&cores);
	CPU_SET(own, &cores);
	if (!here)
		CPU_XOR(&cores, &cores, &allowed);
	pthread_mutex_lock(&lock);

	struct spare_thread *h = busy + 1 < CPU_COUNT(&allowed) ? take_thread(&cores) : NULL;

	if (h) {
		busy++;
		h->allowed = allowed;
		h->pinned_until = steady_ns() + PINNED_NS;
		h->task = task;
		task->worker = h;
		pthread_cond_signal(&h->called);
	}
	pthread_mutex_unlock(&lock);
	return h;
}

bool task_start(struct task *task)
{
	return start(task, false);
}

bool task_start_here(struct task *task)
{
	return start(task, true);
}

void task_give_way(struct task *task)
{
	struct spare_thread *h = task->worker;

	if (h->pinned_until && steady_ns() > h->pinned_until) {
		sched_setaffinity(0, sizeof(h->allowed), &h->allowed);
		h->pinned_until = 0;
	}
	sched_yield();
}

void task_finish(struct task *task)
{
	pthread_mutex_lock(&lock);
	if (task->worker && !task->worker->running)
		make_idle(task->worker);
	while (task->worker)
		pthread_cond_wait(&finished, &lock);
	pthread_mutex_unlock(&lock);
}

static void do_nothing(UNUSED void *context)
{
}

void spare_thread_prepare(void)
{
	struct task task = { do_nothing };

	task_start(&task);
	task_finish(&task);
}

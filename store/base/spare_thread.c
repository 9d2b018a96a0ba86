#include "base/spare_thread.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <time.h>

#include "base/alloc.h"
#include "base/clock.h"

enum { IDLE_SECONDS = 60 };

struct spare_thread {
	pthread_t thread;
	pthread_cond_t called;
	struct task *task; /* NULL while it is idle */
	bool running;
	struct spare_thread *next_idle;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t finished = PTHREAD_COND_INITIALIZER;
static struct spare_thread *idle;
static int busy;

static void make_idle(struct spare_thread *t)
{
	t->task->worker = NULL;
	t->task = NULL;
	t->running = false;
	t->next_idle = idle;
	idle = t;
	busy--;
}

static bool wait_for_task(struct spare_thread *t)
{
	struct timespec until = deadline_after(CLOCK_MONOTONIC, IDLE_SECONDS * NANOS);

	while (!t->task && !pthread_cond_clockwait(&t->called, &lock, CLOCK_MONOTONIC, &until))
		;
	return t->task;
}

static void *serve(void *context)
{
	struct spare_thread *t = context;
	struct spare_thread **link = &idle;

	/* A batch thread never takes the core from the thread that wakes it. */
	if (sched_getscheduler(0) == SCHED_OTHER)
		sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	pthread_mutex_lock(&lock);
	while (wait_for_task(t)) {
		t->running = true;
		pthread_mutex_unlock(&lock);
		t->task->run(t->task->context);
		pthread_mutex_lock(&lock);
		make_idle(t);
		pthread_cond_broadcast(&finished);
	}
	while (*link != t)
		link = &(*link)->next_idle;
	*link = t->next_idle;
	pthread_mutex_unlock(&lock);
	pthread_cond_destroy(&t->called);
	free(t);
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

/* The thread blocks signals, since those are meant to interrupt what the other threads wait for. */
static struct spare_thread *spare_thread_new(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	struct spare_thread *t = NEW(struct spare_thread);
	pthread_attr_t attributes;
	sigset_t blocked;

	pthread_once(&once, watch_forks);
	pthread_cond_init(&t->called, NULL);
	sigfillset(&blocked);
	sigdelset(&blocked, SIGSEGV);
	sigdelset(&blocked, SIGBUS);
	sigdelset(&blocked, SIGFPE);
	sigdelset(&blocked, SIGABRT);
	pthread_attr_init(&attributes);
	pthread_attr_setsigmask_np(&attributes, &blocked);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&t->thread, &attributes, serve, t)) {
		pthread_cond_destroy(&t->called);
		free(TAKE(t));
	}
	pthread_attr_destroy(&attributes);
	return t;
}

static struct spare_thread *take_thread(void)
{
	struct spare_thread *t = idle;

	if (!t)
		return spare_thread_new();
	idle = t->next_idle;
	return t;
}

bool task_start(struct task *task)
{
	cpu_set_t cores;

	if (sched_getaffinity(0, sizeof(cores), &cores))
		return false;
	pthread_mutex_lock(&lock);

	struct spare_thread *t = busy + 1 < CPU_COUNT(&cores) ? take_thread() : NULL;

	if (t) {
		busy++;
		t->task = task;
		task->worker = t;
		pthread_cond_signal(&t->called);
	}
	pthread_mutex_unlock(&lock);
	return t;
}

void task_give_way(void)
{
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

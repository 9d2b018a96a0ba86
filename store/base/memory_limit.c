#include "base/memory_limit.h"

#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cancel.h"
#include "base/clock.h"

/*
 * Beside its caches and what it had at the start, the process should stay within 160 MiB. Memory is
 * tight from TIGHT_BYTES on, and what lies beyond FULL_BYTES is for the requests that have permits.
 */
enum { TIGHT_BYTES = 48 << 20, FULL_BYTES = 112 << 20 };
enum { STEP_BYTES = 2 << 20 }; /* what a request may allocate before it looks again */
enum { BRIEF_NS = NANOS / 5, SMALL_REQUEST = 256 << 10, SHARES = 8, LOOK_NS = 100000 };

struct waiter {
	TAILQ_ENTRY(waiter) in_queue;
	pthread_cond_t called;
	bool has_permit;
};

/* The permits of one kind, and the requests that wait for one. None is free while any waits. */
struct permits {
	int free;
	TAILQ_HEAD(, waiter) queue;
};

static int statm = -1;
static size_t tight_from, full_from;
static atomic_size_t growing; /* requests that are not small, and do not wait */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct permits brief = { 1, TAILQ_HEAD_INITIALIZER(brief.queue) };
static struct permits lasting = { 2, TAILQ_HEAD_INITIALIZER(lasting.queue) };

/* The resident memory that no file backs; 0 if the kernel does not say. */
static size_t memory_in_use(void)
{
	char text[128];
	ssize_t len = statm < 0 ? 0 : pread(statm, text, sizeof(text), 0);
	struct slice rest = { text, (size_t)MAX(len, 0) };
	uint64_t pages[3] = { 0 }; /* mapped, resident, and resident of files */

	for (size_t i = 0; i < COUNT_OF(pages) && slice_take_u64(&rest, &pages[i]); i++)
		slice_skip(&rest, S(" "));
	return (pages[1] - pages[2]) * (size_t)sysconf(_SC_PAGESIZE);
}

void memory_limit_set(size_t cache_bytes)
{
	statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);

	size_t base = memory_in_use() + MIN(cache_bytes, SIZE_MAX / 2);

	tight_from = base + TIGHT_BYTES;
	full_from = base + FULL_BYTES;
}

bool memory_is_tight(void)
{
	return memory_in_use() > tight_from;
}

/* What was freed in the middle of the heap would go on counting as used. */
static void return_free_memory(void)
{
#ifdef __GLIBC__
	if (memory_is_tight())
		malloc_trim(0);
#endif
}

struct memory_use memory_use_begin(void)
{
	return (struct memory_use){ bytes_allocated() };
}

static bool is_slow(const struct memory_use *use)
{
	return processor_ns() - use->began_ns > BRIEF_NS;
}

static void pass_permit_on(struct memory_use *use)
{
	struct permits *kind = TAKE(use->permit);

	pthread_mutex_lock(&lock);

	struct waiter *next = TAILQ_FIRST(&kind->queue);

	if (next) {
		TAILQ_REMOVE(&kind->queue, next, in_queue);
		next->has_permit = true;
		pthread_cond_signal(&next->called);
	} else {
		kind->free++;
	}
	pthread_mutex_unlock(&lock);
}

void memory_use_end(struct memory_use *use)
{
	growing -= use->next_look_ns != 0;
	if (!use->permit)
		return;
	return_free_memory();
	pass_permit_on(use);
}

/* Takes a permit if one is free. Otherwise it waits for one, but only if `err` is given. */
static int take_permit(struct memory_use *use, struct permits *kind, struct error *err)
{
	struct waiter me = { .called = PTHREAD_COND_INITIALIZER };
	int status = 0;

	pthread_mutex_lock(&lock);
	me.has_permit = kind->free > 0;
	kind->free -= me.has_permit;
	if (!me.has_permit && err) {
		/*
		 * Slow requests look brief at first, so the newest goes ahead of a burst of them.
		 */
		if (kind == &brief)
			TAILQ_INSERT_HEAD(&kind->queue, &me, in_queue);
		else
			TAILQ_INSERT_TAIL(&kind->queue, &me, in_queue);
		while (!me.has_permit && !status)
			status = cancel_wait(&me.called, &lock, err);
		if (!me.has_permit)
			TAILQ_REMOVE(&kind->queue, &me, in_queue);
	}
	pthread_mutex_unlock(&lock);
	pthread_cond_destroy(&me.called);
	use->permit = me.has_permit ? kind : NULL;
	return status;
}

/* The less memory is left, the less a request may allocate, so the largest give way first. */
static bool needs_permit(size_t allocated)
{
	size_t used = memory_in_use() + growing * STEP_BYTES;

	return used > tight_from && (used >= full_from || allocated >= (full_from - used) / SHARES);
}

bool memory_use_may_go_on(struct memory_use *use)
{
	size_t allocated = bytes_allocated() - use->allocated_before;

	if (use->permit == &lasting || allocated < SMALL_REQUEST || steady_ns() < use->next_look_ns)
		return true;
	if (!use->next_look_ns) {
		growing++;
		use->began_ns = processor_ns(); /* only now, as it costs a system call */
	}
	use->next_look_ns = steady_ns() + LOOK_NS;
	if (use->permit) {
		if (!is_slow(use))
			return true;
		pass_permit_on(use);
	}
	if (!needs_permit(allocated))
		return true;
	take_permit(use, &lasting, NULL);
	if (!use->permit && !is_slow(use))
		take_permit(use, &brief, NULL);
	return use->permit;
}

int memory_use_wait(struct memory_use *use, struct error *err)
{
	return_free_memory();
	growing--;

	int status = take_permit(use, is_slow(use) ? &lasting : &brief, err);

	growing++;
	return status;
}

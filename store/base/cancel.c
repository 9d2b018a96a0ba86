#include "base/cancel.h"

#include "base/clock.h"

#include <stddef.h>

enum { LOOK_NS = NANOS / 50 }; /* how often a wait asks whether it is cancelled */

static _Thread_local bool (*question)(void *context);
static _Thread_local void *question_context;
static _Thread_local bool is_deferred;

void cancel_watch(bool (*cancelled)(void *context), void *context)
{
	question = cancelled;
	question_context = context;
}

struct cancel_question cancel_question(void)
{
	return (struct cancel_question){ is_deferred ? NULL : question, question_context };
}

void cancel_defer(bool deferred)
{
	is_deferred = deferred;
}

int cancel_check(struct error *err)
{
	if (question && !is_deferred && question(question_context))
		return error_set(err, EINTR, "interrupted");
	return 0;
}

int cancel_lock(pthread_mutex_t *lock, struct error *err)
{
	for (;;) {
		struct timespec until = deadline_after(CLOCK_REALTIME, LOOK_NS);

		if (!pthread_mutex_timedlock(lock, &until))
			return 0;
		TRY(cancel_check(err));
	}
}

int cancel_wait(pthread_cond_t *condition, pthread_mutex_t *lock, struct error *err)
{
	struct timespec until = deadline_after(CLOCK_REALTIME, LOOK_NS);

	return pthread_cond_timedwait(condition, lock, &until) ? cancel_check(err) : 0;
}

#include "db/lmdb/fault_guard.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>

#include "base/alloc.h"

static const int signals[] = { SIGSEGV, SIGBUS, SIGFPE };
static struct sigaction earlier[COUNT_OF(signals)];
static _Thread_local sigjmp_buf *volatile innermost;

void guard_trip(void)
{
	if (innermost)
		siglongjmp(*innermost, 1);
}

/* Any other fault is a bug, and comes again for the earlier handler once this one returns. */
static void on_fault(int number, siginfo_t *info, UNUSED void *context)
{
	bool sent = info->si_code <= 0;

	if (!sent)
		guard_trip();
	for (size_t i = 0; i < COUNT_OF(signals); i++)
		if (signals[i] == number)
			sigaction(number, &earlier[i], NULL);
	if (sent)
		raise(number);
}

/* SA_NODEFER leaves the signal mask alone, so a guard need not save it and makes no system call. */
static void install(void)
{
	struct sigaction action = { .sa_sigaction = on_fault,
				    .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK };

	for (size_t i = 0; i < COUNT_OF(signals); i++)
		sigaction(signals[i], &action, &earlier[i]);
}

int guard_run(int (*run)(void *context), void *context)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	sigjmp_buf *outer = innermost;
	sigjmp_buf here;

	pthread_once(&once, install);
	if (sigsetjmp(here, 0)) {
		innermost = outer;
		return GUARD_TRIPPED;
	}
	innermost = &here;

	int result = run(context);

	innermost = outer;
	return result;
}

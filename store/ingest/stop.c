#include "ingest/stop.h"

#include <poll.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>

static atomic_bool requested, nudged;
static atomic_int bell = -1;

void stop_prepare(void)
{
	bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
}

static void ring(atomic_bool *flag)
{
	int saved = errno;

	*flag = true;
	eventfd_write(bell, 1);
	errno = saved;
}

void stop_request(int signal)
{
	(void)signal;
	ring(&requested);
}

void stop_nudge(int signal)
{
	(void)signal;
	ring(&nudged);
}

bool stop_requested(void)
{
	return requested;
}

int stop_check(struct error *err)
{
	return requested ? error_set(err, EINTR, "stopped by a signal") : 0;
}

bool stop_take_nudge(void)
{
	eventfd_t count;

	eventfd_read(bell, &count);
	return atomic_exchange(&nudged, false);
}

int stop_descriptor(void)
{
	return bell;
}

bool stop_or_input(int fd, int timeout_ms)
{
	struct pollfd both[] = { { fd, POLLIN }, { bell, POLLIN } };

	return requested || poll(both, 2, timeout_ms);
}

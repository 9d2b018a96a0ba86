#include "fs/fuse/signals.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/slice.h"

static const int passing_signals[] = { SIGSTOP, SIGTSTP,  SIGTTIN, SIGTTOU, SIGCONT,
				       SIGCHLD, SIGWINCH, SIGURG,  SIGPROF, SIGVTALRM };

static uint64_t mask_in(const char *row, const char *label)
{
	return slice_starts(slice_of(row), slice_of(label))
		       ? strtoull(row + strlen(label), NULL, 16)
		       : 0;
}

bool thread_is_gone(pid_t thread)
{
	return thread > 0 && getsid(thread) < 0 && errno == ESRCH;
}

bool thread_gives_up(pid_t thread)
{
	AUTO_FREE char *path = xprintf("/proc/%d/status", (int)thread);
	FILE *status = fopen(path, "re");
	AUTO_FREE char *row = NULL;
	uint64_t pending = 0;
	uint64_t passing = 0;
	size_t room = 0;

	if (!status)
		return true;
	while (getline(&row, &room, status) > 0) {
		pending |= mask_in(row, "SigPnd:") | mask_in(row, "ShdPnd:");
		passing |= mask_in(row, "SigBlk:");
	}
	fclose(status);
	for (size_t i = 0; i < COUNT_OF(passing_signals); i++)
		passing |= (uint64_t)1 << (passing_signals[i] - 1);
	return (pending & ~passing) != 0;
}

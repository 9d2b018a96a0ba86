/* `AUTO_FD fd = open(...);` closes the descriptor when the scope ends, unless it is negative. */
#pragma once

#include <unistd.h>

#include "base/alloc.h"

static inline void fd_close(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_FD AUTO(fd_close) int

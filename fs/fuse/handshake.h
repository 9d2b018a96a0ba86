/* Answers the kernel's first request, which settles what the two sides can do. */
#pragma once

#include <fuse_lowlevel.h>

#include "base/error.h"

/* Call it once the session is mounted, before its loop starts any thread. */
int handshake(struct fuse_session *session, struct error *err);

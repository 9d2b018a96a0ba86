/* Opens inputs so that a user's symbolic link cannot borrow the rights of an ingest. */
#pragma once

#include <fcntl.h>

/*
 * The flags for opening any input. With them a named pipe waits for its writer in poll(), which a
 * signal can end.
 */
#define OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)

/*
 * As open() for reading. A process that may read every file follows another user's link only to a
 * file which that user owns or everyone can read. So does any other, if the file is the site's.
 */
int safe_open(const char *path, int flags);
/* The message for an errno from safe_open(). */
const char *safe_open_failure(int cause);

/* One call for the usual path, which has no links. It fails before Linux 5.6, and in sandboxes. */
int open_without_links(const char *path, int flags);

#include "fs/fuse/snapshot_reaper.h"

#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { INTERVAL_MS = 1000 };

struct snapshot_reaper {
	struct tree *tree;
	struct inodes *inodes;
	pthread_t thread;
	int stop; /* readable when it is time to */
};

static void *sweep(void *context)
{
	struct snapshot_reaper *s = context;

	while (poll(&(struct pollfd){ s->stop, POLLIN }, 1, INTERVAL_MS) <= 0) {
		tree_sweep(s->tree);
		inodes_expire(s->inodes);
	}
	return NULL;
}

struct snapshot_reaper *snapshot_reaper_start(struct tree *tree, struct inodes *inodes)
{
	AUTO_FREE struct snapshot_reaper *s = NEW(struct snapshot_reaper);
	sigset_t all;
	sigset_t before;

	*s = (struct snapshot_reaper){ tree, inodes, .stop = eventfd(0, EFD_CLOEXEC) };
	if (s->stop < 0)
		return NULL;
	/* A signal that ends the session must wake the thread that runs it. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &before);

	int cause = pthread_create(&s->thread, NULL, sweep, s);

	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (!cause)
		return TAKE(s);
	close(s->stop);
	return NULL;
}

void snapshot_reaper_stop(struct snapshot_reaper *s)
{
	eventfd_write(s->stop, 1);
	pthread_join(s->thread, NULL);
	close(s->stop);
	free(s);
}

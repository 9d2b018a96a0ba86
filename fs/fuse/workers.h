/*
 * The threads that take requests from the kernel and run their handlers. They start as needed, so
 * that one always listens, and a slow request holds up no other.
 *
 * The exception is a program such as rsync or find, which makes many small requests one after
 * another. Listeners take turns, so each of those would wake another thread on another core, which
 * costs more than the answer. During such a streak one thread serves alone, and looks out for the
 * next request for some microseconds before it sleeps. The main thread watches it, and starts a
 * listener if it spends more than a few milliseconds on one request.
 */
#pragma once

#include "base/error.h"

struct fuse_session;

/* Slow requests must leave some threads for quick ones and for interrupts. */
enum { MAX_THREADS = 512 };

/* Serves until the session ends. libfuse's signal handlers must be set. */
int workers_run(struct fuse_session *session, struct error *err);

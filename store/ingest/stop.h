/* Ends the process's ingest from a signal handler, and the waiting that goes with that. */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Call once before a handler may run. */
void stop_prepare(void);
/* Signal handlers. A nudge only makes a follower look at everything. */
void stop_request(int signal);
void stop_nudge(int signal);

bool stop_requested(void);
/* -EINTR once a stop is requested. */
int stop_check(struct error *err);
/* Whether there was a nudge since the last call. */
bool stop_take_nudge(void);
/* Becomes readable with either signal. It is -1 without stop_prepare(). */
int stop_descriptor(void);
/* Waits for a descriptor to be readable, or for a stop. False if the time ran out. */
bool stop_or_input(int fd, int timeout_ms);

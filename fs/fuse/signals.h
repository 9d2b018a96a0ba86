/* The kernel interrupts a request for any signal to its caller, and does not say which. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * False if the thread is only being stopped, or told of a child or of its window: it would carry on
 * afterwards, and few programs try an interrupted stat or open again. True if that is not known.
 */
bool thread_gives_up(pid_t thread);

/* For the kernel's reading ahead, which is never interrupted. False if that is not known. */
bool thread_is_gone(pid_t thread);

/*
 * LMDB trusts its pages and reads them through a map, so a damaged or shortened file can end in
 * SIGSEGV, SIGBUS, SIGFPE or an assertion. A guard turns those into a result.
 */
#pragma once

enum { GUARD_TRIPPED = -30000 }; /* no errno, and no code of LMDB */

/*
 * Returns what run() gives, or GUARD_TRIPPED. A fault may end run() at any read, so it must take no
 * lock.
 */
int guard_run(int (*run)(void *context), void *context);
/* Leaves the calling thread's innermost guard. Returns if there is none. */
void guard_trip(void);

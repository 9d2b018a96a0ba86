/*
 * Checks LMDB's own pages, which have no checksums, by reading the file. The layout is that of
 * LMDB 0.9's data format 1. Private to db/.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each commit puts this beside the names of the databases, to tie them to their header. */
#define STAMP_KEY "commit"
struct commit_stamp {
	uint64_t commit, inverse;
};

/* The bytes that the newer header says are in use, or 0 if LMDB cannot be given these headers. */
uint64_t pages_claimed(int fd);

/* For headers of another byte order or word size, a name such as "32-bit big-endian"; or NULL. */
const char *pages_other_machine(int fd);

/* The next two need a read transaction of this commit to stay open. */

/* False if damage to a header made LMDB take an older commit for the newest. */
bool pages_are_current(int fd, uint64_t commit);

/*
 * Walks every tree and the list of free pages; `page` gets the first that is damaged. Without
 * `thorough` it passes over what no commit will touch: the first pages of old segments.
 */
bool pages_audit(int fd, uint64_t commit, bool thorough, uint64_t *page);

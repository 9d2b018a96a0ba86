#include "fs/fuse/tuning.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/alloc.h"

#ifdef __GLIBC__
/*
 * Faults on fresh pages can take half of the first read's time. So the start of the heap gets huge
 * pages, and they are touched while nobody waits for an answer.
 */
static void prepare_heap(void)
{
	enum { HUGE_PAGE = 2 << 20, START = 10 << 20, TOUCHED = 8 << 20, PAGE = 4096 };

	/* So that the block comes from the heap, which keeps its pages once it is freed. */
	mallopt(M_MMAP_THRESHOLD, 2 * START);

	AUTO_FREE char *block = xmalloc(START);

	madvise(block + -(uintptr_t)block % HUGE_PAGE, START - HUGE_PAGE, MADV_HUGEPAGE);
	for (size_t at = 0; at < TOUCHED; at += PAGE)
		((volatile char *)block)[at] = 0;
}
#endif

void tune_process(void)
{
	struct rlimit files;

#ifdef __GLIBC__
	/* An arena for each thread would multiply the memory that is freed but not returned. */
	mallopt(M_ARENA_MAX, 1);
	/* Buffers for reads stay in the heap, and are not mapped and faulted in at each open. */
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
	prepare_heap();
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
	/* Each large view that is open has a temporary file. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

#include "fs/fuse/tuning.h"

#include <malloc.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/alloc.h"

#ifdef __GLIBC__
/* Huge pages for the start of the heap save a tenth to a quarter of the first read's time. */
static void widen_heap_pages(void)
{
	enum { HUGE_PAGE = 2 << 20, START = 10 << 20 };

	/* So that the block comes from the heap, which keeps its pages once it is freed. */
	mallopt(M_MMAP_THRESHOLD, 2 * START);

	AUTO_FREE char *block = xmalloc(START);

	madvise(block + -(uintptr_t)block % HUGE_PAGE, START - HUGE_PAGE, MADV_HUGEPAGE);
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
	widen_heap_pages();
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
	/* Each large view that is open has a temporary file. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

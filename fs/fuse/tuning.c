#include "fs/fuse/tuning.h"

#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/alloc.h"

#ifdef __GLIBC__
/* Huge pages for the start of the heap save a tenth of a short request's time. */
static void widen_heap_pages(void)
{
	enum { HUGE_PAGE = 2 << 20, START = 10 << 20, USUAL_PAD = 128 << 10 };
	char *start = sbrk(0);

	mallopt(M_TOP_PAD, START);
	free(xmalloc(HUGE_PAGE));
	mallopt(M_TOP_PAD, USUAL_PAD);
	start += -(uintptr_t)start % HUGE_PAGE;

	char *end = sbrk(0);

	if (start < end)
		madvise(start, (size_t)(end - start) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}
#endif

void tune_process(void)
{
	struct rlimit files;

#ifdef __GLIBC__
	/* An arena for each thread would multiply the memory that is freed but not returned. */
	mallopt(M_ARENA_MAX, 1);
	/* Buffers for reads stay in the heap, and are not mapped and faulted in at each open. */
	mallopt(M_MMAP_THRESHOLD, 4 << 20);
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
	widen_heap_pages();
#endif
	/* Each large view that is open has a temporary file. */
	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
}

void warm_heap(void)
{
	enum { WARM_HEAP = 3 << 20 };
	AUTO_FREE char *heap = xmalloc(WARM_HEAP);

	explicit_bzero(heap, WARM_HEAP);
}

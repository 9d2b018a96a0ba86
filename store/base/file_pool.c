#include "base/file_pool.h"

#include <fcntl.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/temp.h"

enum { FIRST_REGION = 1 << 20, MOST_DOUBLINGS = 3, TOUCHES = 64 };

/* Writing the zeros claims the space, so a full disk is no SIGBUS, and keeps the pages small. */
static bool fill_with_zeros(int fd, size_t size)
{
	static const char zeros[16 << 10];

	for (size_t done = 0; done < size; done += sizeof(zeros))
		if (write(fd, zeros, sizeof(zeros)) != sizeof(zeros))
			return false;
	return true;
}

static void *map_file(size_t size)
{
	AUTO_FD fd = temp_file();

	if (fd < 0 || !fill_with_zeros(fd, size))
		return MAP_FAILED;
	return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
}

void *file_pool_map(struct file_pool *o, size_t size)
{
	void *start = map_file(size);

	/* Shared, as only then does MADV_DONTNEED keep the bytes. */
	if (start == MAP_FAILED)
		start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		out_of_memory();
	vec_push(&o->regions, (struct pool_region){ start, size });
	return start;
}

void file_pool_unmap(struct file_pool *o, void *array)
{
	vec_each(region, &o->regions) {
		if (region->start != array)
			continue;
		munmap(region->start, region->size);
		*region = o->regions.at[--o->regions.len];
		return;
	}
}

void file_pool_release(struct file_pool *o)
{
	vec_each(region, &o->regions)
		munmap(region->start, region->size);
	vec_release(&o->regions);
	*o = (struct file_pool){ 0 };
}

static size_t steps_for(size_t size)
{
	return (size + FILE_POOL_STEP - 1) / FILE_POOL_STEP;
}

void *file_pool_take(struct file_pool *o, size_t size)
{
	void **record = o->unused[steps_for(size)];
	size_t room = steps_for(size) * FILE_POOL_STEP;

	if (record) {
		o->unused[steps_for(size)] = *record;
		return memset(record, 0, room);
	}
	if (o->left < room) {
		o->left = (size_t)FIRST_REGION << MIN(o->regions.len, MOST_DOUBLINGS);
		o->next = file_pool_map(o, o->left);
	}
	o->next += room;
	o->left -= room;
	return o->next - room;
}

void file_pool_give_back(struct file_pool *o, void *record, size_t size)
{
	*(void **)record = o->unused[steps_for(size)];
	o->unused[steps_for(size)] = record;
}

void file_pool_touch(struct file_pool *o)
{
	if (++o->touches % TOUCHES)
		return;
	vec_each(region, &o->regions)
		madvise(region->start, region->size, MADV_DONTNEED);
}

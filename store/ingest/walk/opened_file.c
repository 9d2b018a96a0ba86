#include "ingest/walk/opened_file.h"

#include <limits.h>
#include <linux/magic.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/cache.h"
#include "base/clock.h"
#include "ingest/walk/safe_open.h"

/* Whether the kernel makes the content up anew for each read. */
static bool is_generated(int fd, const struct stat *st)
{
	static const unsigned long kinds[] = {
		PROC_SUPER_MAGIC, SYSFS_MAGIC,        DEBUGFS_MAGIC,
		TRACEFS_MAGIC,    CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC,
	};
	struct statfs fs;

	if (st->st_blocks || fstatfs(fd, &fs))
		return false;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if ((unsigned long)fs.f_type == kinds[i])
			return true;
	return false;
}

static bool is_kernel_log(const struct stat *st)
{
	return S_ISCHR(st->st_mode) && st->st_rdev == makedev(1, 11);
}

/* Whether the path spells the real one out, from the root or from the working directory. */
static bool is_plain_way_to(const char *path, const char *real)
{
	char here[PATH_MAX];
	struct slice way = slice_of(path);
	struct slice start = slice_of(real);

	if (*path == '/')
		return slice_eq(way, start);
	slice_skip(&way, S("./"));
	return slice_chop(&start, way) && slice_chop(&start, S("/")) &&
	       getcwd(here, sizeof(here)) && slice_eq(start, slice_of(here));
}

/* NULL and errno on failure. */
static struct stream *open_stream(struct opened_file *f, const char *real)
{
	const struct listed_file *listed = f->visit.entry;
	const struct walk_root *origin = entry_origin(f->visit.listing, listed);
	struct stat *st = &f->st;

	f->fd = !origin->is_pipe && is_plain_way_to(f->path, real)
			? open_without_links(real, OPEN_FLAGS)
			: -1;

	const char *place = f->fd < 0 ? NULL : real;

	if (!place)
		f->fd = origin->is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
					 : safe_open(f->path, OPEN_FLAGS);
	if (f->fd < 0 || fstat(f->fd, st))
		return NULL;
	f->visit.status = file_status_at(f->fd, st, place);
	f->visit.status.mtime = wall_clock_us();
	if (is_kernel_log(st))
		return fcntl(f->fd, F_SETFL, O_NONBLOCK)
			       ? NULL
			       : stream_of_kernel(f->fd, f->path, &f->meter);
	if (is_generated(f->fd, st) && S_ISREG(st->st_mode))
		return stream_of_kernel(f->fd, f->path, &f->meter);
	f->is_pipe = !S_ISREG(st->st_mode) || (origin->is_stdin && lseek(f->fd, 0, SEEK_CUR));
	if (!f->is_pipe)
		f->visit.status.mtime = time_of_timespec(st->st_mtim);
	if (!origin->is_pipe) {
		f->visit.version = file_version(st);
		f->visit.inode = file_inode(f->fd, "");
		f->was_replaced = was_replaced(listed, st);
	}
	return stream_of_file(f->fd, f->path, &f->meter);
}

void opened_file_open(struct opened_file *f, const struct listing *l, const struct listed_file *e,
		      const struct input_visitor *visitor)
{
	AUTO_FREE char *real = xconcat(entry_origin(l, e)->real, entry_path(l, e));

	*f = (struct opened_file){ .meter.size = e->size };
	f->path = xconcat(entry_origin(l, e)->shown, entry_path(l, e));
	f->visit = (struct file_visit){ visitor, l, e, e, f->path, .meter = &f->meter };
	f->stream = open_stream(f, real);
	f->cause = f->stream ? 0 : errno;
}

void opened_file_close(struct opened_file *f)
{
	if (!f->path)
		return;
	stream_free(f->stream);
	shared_drop(f->visit.prepared);
	if (f->fd >= 0)
		close(f->fd);
	free(f->path);
	*f = (struct opened_file){ 0 };
}

bool opened_file_has_changed(const struct opened_file *f)
{
	struct stat now;

	return fstat(f->fd, &now) || now.st_size != f->st.st_size ||
	       time_of_timespec(now.st_ctim) != time_of_timespec(f->st.st_ctim);
}

/* Lists the arguments, settles order and names, and then opens one file after another. */
#include "ingest/walk/walk.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/line.h"
#include "ingest/decode/codec.h"
#include "ingest/decode/tar.h"
#include "ingest/stop.h"
#include "ingest/walk/safe_open.h"
#include "ingest/walk/visit.h"

/* An entry on disk, while it is open. */
struct file {
	struct file_visit visit;
	struct meter meter;
	char *path;
	int fd;
	bool is_pipe, was_replaced;
};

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

static void file_init(struct file *f, const struct listing *l, const struct listed_file *e,
		      const struct input_visitor *visitor)
{
	*f = (struct file){ .meter.size = e->size, .fd = -1 };
	f->path = xprintf("%s%s", entry_origin(l, e)->shown, entry_path(l, e));
	f->visit = (struct file_visit){ visitor, l, e, e, f->path, .meter = &f->meter };
}

static void file_release(struct file *f)
{
	if (f->fd >= 0)
		close(f->fd);
	free(f->path);
}

/* NULL and errno on failure. */
static struct stream *file_open(struct file *f)
{
	const struct listed_file *listed = f->visit.entry;
	const struct walk_root *origin = entry_origin(f->visit.listing, listed);
	struct stat st;

	f->fd = origin->is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				 : safe_open(f->path, OPEN_FLAGS);
	if (f->fd < 0 || fstat(f->fd, &st))
		return NULL;
	f->visit.status = file_status_of(f->fd, &st);
	f->visit.status.mtime = wall_clock_us();
	if (is_kernel_log(&st))
		return fcntl(f->fd, F_SETFL, O_NONBLOCK)
			       ? NULL
			       : stream_of_kernel(f->fd, f->path, &f->meter);
	if (is_generated(f->fd, &st) && S_ISREG(st.st_mode))
		return stream_of_kernel(f->fd, f->path, &f->meter);
	f->is_pipe = !S_ISREG(st.st_mode) || (origin->is_stdin && lseek(f->fd, 0, SEEK_CUR));
	if (!f->is_pipe)
		f->visit.status.mtime = time_of_timespec(st.st_mtim);
	if (!origin->is_pipe) {
		f->visit.version = file_version(&st);
		f->visit.inode = file_inode(f->fd, "");
		f->was_replaced = was_replaced(listed, &st);
	}
	return stream_of_file(f->fd, f->path, &f->meter);
}

static int visit_entry(const struct listing *l, const struct listed_file *e,
		       const struct listed_file *namer, const struct input_visitor *visitor)
{
	AUTO(file_release) struct file f;
	int result = 0;

	file_init(&f, l, e, visitor);
	f.meter.progress = visitor->progress;
	f.visit.namer = namer;

	AUTO(stream_free_p) struct stream *s = file_open(&f);
	int cause = s ? 0 : errno;
	int rotations = 0;

	if (cause == ENOENT && e->is_missing)
		TRY(visit_missing(&f.visit));
	else if (f.was_replaced || cause == ENOENT)
		TRY(rotations = visit_rotations(&f.visit));
	if (!s && !rotations)
		report_skipped(visitor, true, "%s: %s", f.path, safe_open_failure(cause));
	if (s)
		result = f.is_pipe ? visitor->pipe(visitor->context, &f.visit, f.fd)
				   : visit_stream(&f.visit, TAKE(s));
	if (e->size != SIZE_UNKNOWN)
		meter_reach(&f.meter, e->size);
	return result;
}

struct archive_index *walk_list_ahead(const struct listing *l, const struct listed_file *e,
				      const struct input_visitor *visitor)
{
	AUTO(file_release) struct file f;
	struct slice head;
	struct error err;

	file_init(&f, l, e, visitor);
	AUTO(stream_free_p) struct stream *s = file_open(&f);

	if (!s || f.is_pipe || !s->random_access || stream_decode(&s, &head, &err) < 0 ||
	    !is_tar(head))
		return NULL;
	return archive_index_new(&f.visit, s);
}

/* Members of archives among the arguments can clash too, so those are listed first. */
static void name_apart(struct listing *l, const struct input_visitor *visitor)
{
	AUTO_FREE VEC(struct listing *) listings = { 0 };

	vec_push(&listings, l);
	vec_each(e, &l->entries) {
		struct walk_root *origin = entry_origin(l, e);

		if (origin->is_argument && !origin->is_pipe)
			origin->index = walk_list_ahead(l, e, visitor);
		if (origin->index)
			vec_push(&listings, archive_listing(origin->index));
	}
	listings_name_apart(listings.at, listings.len, visitor->name);
}

static uint64_t total_size(const struct listing *l)
{
	uint64_t total = 0;

	vec_each(e, &l->entries) {
		if (e->size == SIZE_UNKNOWN)
			return 0;
		total += e->size;
	}
	return total;
}

/* Gives 1 if what the listing saw is enough to pass over the file. */
static int is_stored(const struct listing *l, const struct listed_file *e,
		     const struct input_visitor *visitor)
{
	const struct walk_root *origin = entry_origin(l, e);
	AUTO_BUF identity = { 0 };
	AUTO_BUF path = { 0 };

	if (!visitor->is_stored || !e->version || origin->is_argument)
		return 0;
	buf_adds(&identity, origin->real);
	buf_add(&identity, entry_stem(l, e));
	buf_adds(&path, origin->real);
	buf_adds(&path, entry_path(l, e));

	struct input in = { .identity = buf_string(&identity),
			    .real_path = buf_string(&path),
			    .version = e->version };
	int stored = visitor->is_stored(visitor->context, &in);

	if (stored > 0 && visitor->progress)
		visitor->progress->done += e->size;
	return stored;
}

int walk_visit(const struct walk *walk, const struct input_visitor *visitor)
{
	const struct listing *l = &walk->listing;
	const struct listed_file *namer = NULL;

	for (size_t i = 0; i < l->entries.len && !stop_requested(); i++) {
		if (!namer || namer->source != l->entries.at[i].source)
			namer = &l->entries.at[find_namer(l, i)];

		int stored = is_stored(l, &l->entries.at[i], visitor);

		TRY(stored ? stored : visit_entry(l, &l->entries.at[i], namer, visitor));
	}
	return 0;
}

void walk_release(struct walk *walk)
{
	vec_each(origin, &walk->listing.origins)
		archive_index_free_p(&origin->index);
	listing_release(&walk->listing);
}

void walk_list(struct walk *walk, char *const *paths, size_t count,
	       const struct input_visitor *visitor)
{
	struct listing *l = &walk->listing;

	if (visitor->name)
		l->prefix = xprintf("%s/", visitor->name);
	list_files(l, paths, count, visitor);
	if (visitor->progress)
		visitor->progress->total = total_size(l);
	listing_order(l, NULL, visitor);
	if (count > 1)
		name_apart(l, visitor);
}

int input_walk(char *const *paths, size_t count, const struct input_visitor *visitor)
{
	AUTO(walk_release) struct walk walk = { 0 };

	walk_list(&walk, paths, count, visitor);
	return walk_visit(&walk, visitor);
}

/* Lists the arguments, settles order and names, and then opens one file after another. */
#include "ingest/walk/walk.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/vfs.h>
#include <time.h>
#include <unistd.h>

#include "base/line.h"
#include "ingest/decode/codec.h"
#include "ingest/decode/tar.h"
#include "ingest/stop.h"
#include "ingest/walk/safe_open.h"
#include "ingest/walk/visit.h"

enum { CLOCK_TICK_US = 10000 }; /* by which the times of files may lag */

/* An entry on disk, while it is open. */
struct file {
	struct file_visit visit;
	struct meter meter;
	char *path;
	int fd;
};

static int64_t now(void)
{
	struct timespec t;

	clock_gettime(CLOCK_REALTIME, &t);
	return time_of_timespec(t);
}

/* Clocks of filesystems are coarse: a file that just changed may change again unnoticed. */
uint64_t file_version(const struct stat *st)
{
	const int64_t settled = now() - (int64_t)2 * MICROS;
	const uint64_t facts[] = {
		st->st_dev,          st->st_ino,         st->st_size,         st->st_mtim.tv_sec,
		st->st_mtim.tv_nsec, st->st_ctim.tv_sec, st->st_ctim.tv_nsec,
	};

	if (!st->st_size || time_of_timespec(st->st_mtim) > settled ||
	    time_of_timespec(st->st_ctim) > settled)
		return 0;
	return slice_hash((struct slice){ (const char *)facts, sizeof(facts) }, 0) | 1;
}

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
	f->path = xprintf("%s%s", entry_origin(l, e)->shown, entry_path(l, e));
	f->meter = (struct meter){ .size = e->size };
	f->visit = (struct file_visit){ visitor, l, e, e, f->path, .meter = &f->meter };
	f->fd = -1;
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
	const struct walk_root *origin = entry_origin(f->visit.listing, f->visit.entry);
	/* A named pipe waits for its writer in poll(), which a signal can end. */
	int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
	struct stat st;

	f->fd = origin->is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				 : safe_open(f->path, flags);
	if (f->fd < 0 || fstat(f->fd, &st))
		return NULL;
	f->visit.status = file_status_of(f->fd, &st);
	f->visit.status.mtime = now();
	if (is_kernel_log(&st))
		return fcntl(f->fd, F_SETFL, O_NONBLOCK)
			       ? NULL
			       : stream_of_kernel(f->fd, f->path, &f->meter);
	if (is_generated(f->fd, &st) && S_ISREG(st.st_mode))
		return stream_of_kernel(f->fd, f->path, &f->meter);
	if (!S_ISREG(st.st_mode) || (origin->is_stdin && lseek(f->fd, 0, SEEK_CUR)))
		return stream_of_pipe(f->fd, f->path, &f->meter);
	f->visit.status.mtime = time_of_timespec(st.st_mtim);
	f->visit.version = origin->is_pipe ? 0 : file_version(&st);
	return stream_of_file(f->fd, f->path, &f->meter);
}

/* The files of one source, from some entry on. */
struct turn {
	const struct listing *listing;
	const struct listed_file *entry, *namer;
	const struct input_visitor *visitor;
	int64_t listed; /* when the listing began, or INT64_MAX to take the files as they are */
	bool again;     /* after a rotation; the caller counts the progress */
};

static int64_t time_of_statx(struct statx_timestamp t)
{
	return time_of_timespec((struct timespec){ t.tv_sec, t.tv_nsec });
}

/* A directory's listing may have missed the oldest file of a rotation that was under way. */
static bool is_oldest_found(const struct listing *l, const struct listed_file *e)
{
	return !entry_origin(l, e)->is_argument &&
	       (e == l->entries.at || e[-1].source != e->source);
}

/* Whether the open file may not be the one that was listed as `e`. */
static bool was_rotated(int fd, const struct listing *l, const struct listed_file *e,
			int64_t listed)
{
	struct statx st;

	if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &st))
		return false;

	int64_t changed = time_of_statx(st.stx_ctime);

	if (st.stx_size < e->size ||
	    (st.stx_mask & STATX_BTIME && time_of_statx(st.stx_btime) >= listed) ||
	    ((uint8_t)st.stx_ino != e->inode && changed >= listed - MICROS))
		return true;
	return e->age != AGE_CURRENT &&
	       changed >= listed - (is_oldest_found(l, e) ? CLOCK_TICK_US : 0);
}

/* Reads the file `e` of `l` for the turn's entry. Gives 1 if the source must be listed again. */
static int visit_entry(const struct turn *turn, const struct listing *l,
		       const struct listed_file *e)
{
	const struct input_visitor *visitor = turn->visitor;
	const struct walk_root *origin = entry_origin(l, e);
	AUTO(file_release) struct file f;
	int result = 0;

	file_init(&f, l, e, visitor);
	if (origin->is_pipe && visitor->waits)
		TRY(visitor->waits(visitor->context));
	f.meter.progress = turn->again ? NULL : visitor->progress;

	struct stream *s = file_open(&f);
	int cause = errno;

	if (turn->listed != INT64_MAX && !origin->is_pipe && !origin->index &&
	    (s ? was_rotated(f.fd, l, e, turn->listed) : cause == ENOENT)) {
		stream_free_p(&s);
		return 1;
	}
	f.visit.listing = turn->listing;
	f.visit.entry = turn->entry;
	f.visit.namer = turn->namer;
	if (s)
		result = visit_stream(&f.visit, s);
	else
		report_skipped(visitor, true, "%s: %s", f.path, safe_open_failure(cause));
	if (e->size != SIZE_UNKNOWN)
		meter_reach(&f.meter, e->size);
	return MIN(result, 0);
}

/* A named file brings along only the rotations that may hold what it had. */
static void list_source(const struct turn *turn, struct listing *out)
{
	const struct walk_root *from = entry_origin(turn->listing, turn->entry);
	struct slice stem = entry_stem(turn->listing, turn->entry);
	struct slice parent = slice_between(stem.ptr, base_name(stem).ptr);
	AUTO_FREE char *real = xprintf("%s%.*s", from->real, FMT(parent));
	uint32_t origin = listing_add_origin(out, from->shown, from->real, from->label, from->root);
	DIR *directory = opendir(real);
	struct stat st;
	size_t kept = 0;

	for (const struct dirent *found; directory && (found = readdir(directory));) {
		if (!slice_starts(slice_of(found->d_name), base_name(stem)) ||
		    fstatat(dirfd(directory), found->d_name, &st, 0) || !S_ISREG(st.st_mode) ||
		    (from->is_argument && st.st_mtime < turn->entry->mtime_s))
			continue;

		AUTO_FREE char *path = xprintf("%.*s%s", FMT(parent), found->d_name);
		struct listed_file *e = listing_add(out, origin, slice_of(path), st.st_mtime);

		e->size = (uint64_t)st.st_size;
		e->inode = (uint8_t)st.st_ino;
	}
	if (directory)
		closedir(directory);
	listing_order(out, NULL, turn->visitor);
	vec_each(e, &out->entries)
		if (slice_eq(entry_stem(out, e), stem))
			out->entries.at[kept++] = *e;
	out->entries.len = kept;
}

/* After a rotation. What was read under an earlier name is known by its content. */
static int visit_anew(struct turn turn)
{
	enum { MOST_LISTINGS = 6 };
	int again = 1;

	turn.again = true;
	for (int round = 1; again; round++) {
		AUTO(listing_release) struct listing l = { 0 };

		if (round > 1)
			usleep(2 * CLOCK_TICK_US); /* for the rotation to end */
		turn.listed = round < MOST_LISTINGS ? now() : INT64_MAX;
		list_source(&turn, &l);
		if (!l.entries.len) {
			turn.listed = INT64_MAX;
			return visit_entry(&turn, turn.listing, turn.entry);
		}
		again = 0;
		for (size_t i = 0; i < l.entries.len && !again && !stop_requested(); i++)
			again = visit_entry(&turn, &l, &l.entries.at[i]);
		TRY(again);
	}
	return 0;
}

struct archive_index *walk_list_ahead(const struct listing *l, const struct listed_file *e,
				      const struct input_visitor *visitor)
{
	AUTO(file_release) struct file f;
	struct slice head;
	struct error err;

	file_init(&f, l, e, visitor);
	AUTO(stream_free_p) struct stream *s = file_open(&f);

	if (!s || !s->random_access || stream_decode(&s, &head, &err) < 0 || !is_tar(head))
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

int walk_visit(const struct walk *walk, const struct input_visitor *visitor)
{
	const struct listing *l = &walk->listing;
	struct turn turn = { l, .visitor = visitor, .listed = walk->listed };

	for (size_t i = 0; i < l->entries.len && !stop_requested(); i++) {
		const struct listed_file *e = turn.entry = &l->entries.at[i];

		if (!turn.namer || turn.namer->source != e->source)
			turn.namer = &l->entries.at[find_namer(l, i)];

		int rotated = visit_entry(&turn, l, e);

		TRY(rotated);
		if (rotated)
			TRY(visit_anew(turn));
		/* Those that follow have been read too, unless they were named and are older. */
		while (rotated && i + 1 < l->entries.len &&
		       l->entries.at[i + 1].source == e->source &&
		       l->entries.at[i + 1].mtime_s >= e->mtime_s)
			i++;
		for (; rotated && visitor->progress && e <= &l->entries.at[i]; e++)
			visitor->progress->done += e->size == SIZE_UNKNOWN ? 0 : e->size;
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

	walk->listed = now();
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

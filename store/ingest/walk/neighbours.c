#include "ingest/walk/neighbours.h"

#include <dirent.h>
#include <unistd.h>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/fd.h"
#include "base/line.h"
#include "ingest/decode/codec.h"
#include "ingest/decode/tar.h"
#include "ingest/stop.h"
#include "ingest/walk/safe_open.h"
#include "ingest/walk/visit.h"

enum {
	MOST_SUBDIRECTORIES = 64, /* a directory with more does not keep old logs in them */
	WORTH_OF_LISTING = 50,    /* a listing is kept for so many times the time that it took */
	MOST_TRIES = 4,
};

void neighbours_release(struct neighbours *n)
{
	buf_release(&n->directory);
	buf_release(&n->paths);
	vec_release(&n->by_name);
	vec_release(&n->by_inode);
}

/* `below` is empty, or a subdirectory's name and a slash. */
static void list_directory(struct neighbours *n, const char *below)
{
	AUTO_FREE char *path = xconcat(buf_string(&n->directory), below);
	DIR *directory = opendir(path);
	unsigned subdirectories = 0;

	for (const struct dirent *e; directory && (e = readdir(directory));) {
		if (*e->d_name == '.' && (e->d_type == DT_DIR || e->d_type == DT_UNKNOWN))
			continue;
		if (e->d_type != DT_DIR) {
			struct neighbour added = { (uint32_t)e->d_ino, n->paths.len,
						   n->paths.len + strlen(below) };

			vec_push(&n->by_name, added);
			vec_push(&n->by_inode, added);
			buf_printf(&n->paths, "%s%s%c", below, e->d_name, '\0');
		}
		if (!*below && (e->d_type == DT_UNKNOWN ||
				(e->d_type == DT_DIR && subdirectories++ < MOST_SUBDIRECTORIES))) {
			AUTO_FREE char *inner = xprintf("%s/", e->d_name);

			list_directory(n, inner);
		}
	}
	if (directory)
		closedir(directory);
}

static int compare_names(const void *a, const void *b, void *paths)
{
	return strcmp((char *)paths + ((const struct neighbour *)a)->name,
		      (char *)paths + ((const struct neighbour *)b)->name);
}

static int compare_inodes(const void *a, const void *b)
{
	return COMPARE(((const struct neighbour *)a)->inode_number,
		       ((const struct neighbour *)b)->inode_number);
}

static void list(struct neighbours *n, struct slice directory, bool anew)
{
	bool is_same = slice_eq(buf_slice(&n->directory), directory);
	int64_t start_ms = clock_ms();
	struct stat st = { 0 };

	buf_set(&n->directory, directory);
	stat(buf_string(&n->directory), &st);
	if (!anew && is_same && n->mtime == time_of_timespec(st.st_mtim) &&
	    start_ms < n->fresh_until_ms)
		return;
	n->paths.len = n->by_name.len = n->by_inode.len = 0;
	list_directory(n, "");
	if (n->by_name.len)
		qsort_r(n->by_name.at, n->by_name.len, sizeof(struct neighbour), compare_names,
			n->paths.at);
	vec_sort(&n->by_inode, compare_inodes);
	n->mtime = time_of_timespec(st.st_mtim);
	/* A listing that is quick to make is not worth the risk of being out of date. */
	n->fresh_until_ms = start_ms + (clock_ms() - start_ms) * WORTH_OF_LISTING;
}

struct found_files {
	VEC(struct found_file {
		char *path; /* below the directory */
		int64_t mtime;
		bool is_rotation;
	}) list;
	bool has_changed; /* a listed file was gone */
};

static void found_release(struct found_files *found)
{
	vec_each(file, &found->list)
		free(file->path);
	vec_release(&found->list);
}

static void consider(struct neighbours *n, const struct neighbour *e, const struct input *log,
		     int64_t since, struct found_files *found)
{
	AUTO_FREE char *path = xconcat(buf_string(&n->directory), n->paths.at + e->path);
	AUTO_FREE char *unpacked = slice_dup(without_compression_suffix(slice_of(path)));
	struct slice name = slice_of(n->paths.at + e->name);
	struct slice stem = slice_of(log->file_name);
	struct stat st;

	if (lstat(path, &st)) {
		found->has_changed = true;
		return;
	}
	/* A compressed file beside its original is still being written, or says nothing new. */
	if (!S_ISREG(st.st_mode) || st.st_mtime < floor_div(since, MICROS) ||
	    (strcmp(unpacked, path) != 0 && !access(unpacked, F_OK)) ||
	    (e->path == e->name &&
	     (slice_eq(name, stem) || (!log->is_rotation && !strcmp(path, log->real_path)))))
		return;
	/* In a subdirectory, which may be another node's, the name alone proves nothing. */
	bool is_rotation =
		may_be_rotation(name, stem) && !slice_eq(without_compression_suffix(name), stem);

	if (is_rotation && e->path != e->name) {
		AUTO_FREE char *own =
			xprintf("%.*s%.*s", (int)(strlen(path) - name.len), path, FMT(stem));

		is_rotation = access(own, F_OK);
	}
	vec_push(&found->list, (struct found_file){ xstrdup(n->paths.at + e->path),
						    time_of_timespec(st.st_mtim), is_rotation });
}

/* Of two with one mtime, the one with the higher number is the older. */
static int compare_ages(const void *left, const void *right)
{
	const struct found_file *a = left, *b = right;

	return a->mtime != b->mtime ? COMPARE(a->mtime, b->mtime) : strverscmp(b->path, a->path);
}

/* A name is like the log's if it starts with that, or with that less its extension. */
static void find(struct neighbours *n, const struct input *log, int64_t since,
		 uint32_t inode_number, struct found_files *found)
{
	const char *dot = strrchr(log->file_name, '.');
	struct slice start = dot > log->file_name ? slice_between(log->file_name, dot)
						  : slice_of(log->file_name);
	const char *paths = n->paths.at;
	size_t at =
		partition_point(i, n->by_name.len,
				strncmp(paths + n->by_name.at[i].name, start.ptr, start.len) < 0);

	for (;
	     at < n->by_name.len && !strncmp(paths + n->by_name.at[at].name, start.ptr, start.len);
	     at++)
		if (!is_digit(paths[n->by_name.at[at].name + start.len]))
			consider(n, &n->by_name.at[at], log, since, found);
	at = partition_point(i, n->by_inode.len, n->by_inode.at[i].inode_number < inode_number);
	if (at < n->by_inode.len && n->by_inode.at[at].inode_number == inode_number)
		consider(n, &n->by_inode.at[at], log, since, found);
	vec_sort(&found->list, compare_ages);
}

static int visit_found(const struct input_visitor *visitor, const struct input *log,
		       const struct found_file *file, struct found_files *found)
{
	struct slice shown = directory_part(slice_of(log->path));
	struct slice real = directory_part(slice_of(log->real_path));
	AUTO_FREE char *path = xprintf("%.*s%s", FMT(shown), file->path);
	AUTO_FREE char *real_path = xprintf("%.*s%s", FMT(real), file->path);
	AUTO_FD fd = safe_open(real_path, OPEN_FLAGS);
	struct meter meter = { 0 };
	struct error ignored;
	struct slice head;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) || time_of_timespec(st.st_mtim) < file->mtime) {
		if (fd < 0 && errno != ENOENT && file->is_rotation)
			report_skipped(visitor, true, "%s: %s", path, safe_open_failure(errno));
		found->has_changed = true;
		return 0;
	}

	AUTO(stream_free_p) struct stream *s = stream_of_file(fd, path, &meter);

	if (!S_ISREG(st.st_mode) || stream_decode(&s, &head, &ignored) < 0 || is_tar(head))
		return 0;

	struct input in = { path,
			    log->identity,
			    log->name,
			    log->file_name,
			    real_path,
			    file_status_of(fd, &st),
			    file_version(&st),
			    s,
			    !!s->below,
			    .inode = file_inode(fd, ""),
			    .is_rotation = true,
			    .is_found = true,
			    .is_guess = !file->is_rotation };

	return visitor->file(visitor->context, &in);
}

int neighbours_visit(const struct input_visitor *visitor, const struct input *log, int64_t since,
		     uint32_t inode_number)
{
	struct slice directory = directory_part(slice_of(log->real_path));
	int rotations = 0;

	/* If they are being rotated just now, it looks again. What was read is then known. */
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		AUTO(found_release) struct found_files found = { 0 };

		list(visitor->neighbours, directory, tries);
		find(visitor->neighbours, log, since, inode_number, &found);
		vec_each(file, &found.list) {
			if (found.has_changed && tries + 1 < MOST_TRIES)
				break;
			TRY(visit_found(visitor, log, file, &found));
			rotations += file->is_rotation;
		}
		if (!found.has_changed)
			break;
	}
	return rotations;
}

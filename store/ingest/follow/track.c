/* The tables of tracks, and their descriptors. */
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "ingest/follow/follower.h"
#include "ingest/walk/safe_open.h"

enum {
	/* A file that has changed within this time is looked at on each tick. */
	ACTIVE_MS = 10 * 60 * 1000,
	CHEAP_TO_REREAD = 256 << 10,
};

void walk_root_copy(struct walk_root *to, const struct walk_root *from)
{
	walk_root_release(to);
	*to = (struct walk_root){ xstrdup(from->shown), xstrdup(from->real), xstrdup(from->label),
				  xstrdup(from->root), from->is_argument };
}

static int compare_inodes(const void *left, const void *right)
{
	const struct track *a = left, *b = right;

	return a->device != b->device ? COMPARE(a->device, b->device) : COMPARE(a->inode, b->inode);
}

static int compare_paths(const void *a, const void *b)
{
	return strcmp(((const struct track *)a)->path, ((const struct track *)b)->path);
}

struct track *track_by_inode(struct follower *f, const struct stat *st)
{
	return set_find(&f->by_inode, &(struct track){ .device = st->st_dev, .inode = st->st_ino },
			compare_inodes);
}

struct track *track_by_path(struct follower *f, const char *path)
{
	return set_find(&f->by_path, &(struct track){ .path = (char *)path }, compare_paths);
}

/* Orders files by mtime. Those without a name come last, as they could not be opened again. */
static int compare_worth(const void *left, const void *right)
{
	const struct track *a = *(struct track *const *)left, *b = *(struct track *const *)right;

	if (a->is_lost != b->is_lost)
		return COMPARE(a->is_lost, b->is_lost);
	return COMPARE(time_of_timespec(a->seen.st_mtim), time_of_timespec(b->seen.st_mtim));
}

static void track_close(struct follower *f, struct track *t)
{
	close(t->fd);
	t->fd = -1;
	f->open_count--;
	if (t->mark && !t->mark->holds && t->seen.st_size < CHEAP_TO_REREAD)
		bookmark_free(TAKE(t->mark));
	else if (t->mark && !t->mark->holds)
		shared_drop(TAKE(t->mark->feed)); /* its readers' state is most of its memory */
	if (t->is_lost)
		track_due(f, t, 0);
}

/* Closes the quarter that has been idle the longest. */
static void make_room(struct follower *f)
{
	AUTO_FREE VEC(struct track *) open = { 0 };

	if (f->open_count < f->open_limit)
		return;
	vec_each(t, &f->tracks)
		if ((*t)->fd >= 0)
			vec_push(&open, *t);
	vec_sort(&open, compare_worth);
	for (size_t i = 0; i < (open.len + 3) / 4; i++)
		track_close(f, open.at[i]);
}

struct track *track_new(struct follower *f, int fd, const struct stat *st)
{
	struct track *t = NEW(struct track);

	make_room(f);
	*t = (struct track){ .device = st->st_dev,
			     .inode = st->st_ino,
			     .fd = fd,
			     .seen = *st,
			     .slot = f->tracks.len,
			     .changed_ms = clock_ms(),
			     .due_ms = NEVER,
			     .is_lost = true,
			     .is_unread = true };
	f->open_count++;
	vec_push(&f->tracks, t);
	set_add(&f->by_inode, t, compare_inodes);
	return t;
}

void track_place(struct follower *f, struct track *t, const struct walk_root *origin,
		 const char *within)
{
	AUTO_FREE char *path = xconcat(origin->shown, within);
	struct track *other = track_by_path(f, path);

	if (other)
		track_lose(f, other);
	if (!t->is_lost)
		set_remove(&f->by_path, t, compare_paths);
	free(t->path);
	free(t->within);
	free(t->real_path);
	t->path = TAKE(path);
	t->within = xstrdup(within);
	t->real_path = xconcat(origin->real, within);
	walk_root_copy(&t->origin, origin);
	t->is_lost = false;
	set_add(&f->by_path, t, compare_paths);
}

void track_rotate(struct follower *f, struct track *t)
{
	t->is_leaving |= !t->is_rotated && t->mark;
	t->is_rotated = true;
	track_due(f, t, 0);
}

void track_lose(struct follower *f, struct track *t)
{
	if (!t->is_lost)
		set_remove(&f->by_path, t, compare_paths);
	t->changed_ms = t->is_lost ? t->changed_ms : clock_ms();
	t->is_lost = true;
	track_rotate(f, t);
	f->polled_is_stale = true;
}

static bool is_same_time(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}

void track_notice(struct follower *f, struct track *t, const struct stat *st)
{
	bool same_size = st->st_size == t->seen.st_size;
	bool same_mtime = is_same_time(st->st_mtim, t->seen.st_mtim);

	if (same_size && same_mtime && is_same_time(st->st_ctim, t->seen.st_ctim))
		return;
	f->polled_is_stale |= f->has_gaps && !t->is_in_polled;
	if (same_size && !same_mtime)
		t->check_ms = 0; /* it was written to and did not grow */
	if (st->st_size < t->seen.st_size && !t->anchors.size)
		t->listed_mtime = time_of_timespec(t->seen.st_mtim);
	t->seen = *st;
	t->is_unread = true;
	t->changed_ms = clock_ms();
	track_due(f, t, 0);
}

void track_due(struct follower *f, struct track *t, int64_t when_ms)
{
	t->due_ms = MIN(t->due_ms, when_ms);
	if (!t->is_due)
		vec_push(&f->due, t);
	t->is_due = true;
}

bool track_reopen(struct follower *f, struct track *t)
{
	struct stat st;

	if (t->fd >= 0 || t->is_lost)
		return t->fd >= 0;
	make_room(f);

	int fd = safe_open(t->path, OPEN_FLAGS);

	if (fd < 0) {
		if (errno != ENOENT)
			report_skipped(&f->session.visitor, true, "%s: %s", t->path,
				       safe_open_failure(errno));
		return false;
	}
	if (fstat(fd, &st) || st.st_dev != t->device || st.st_ino != t->inode) {
		close(fd);
		return false;
	}
	t->fd = fd;
	f->open_count++;
	return true;
}

void track_free(struct follower *f, struct track *t)
{
	for (size_t i = 0; t->is_due && i < f->due.len; i++)
		f->due.at[i] = f->due.at[i] == t ? NULL : f->due.at[i];
	if (!t->is_lost)
		set_remove(&f->by_path, t, compare_paths);
	set_remove(&f->by_inode, t, compare_inodes);
	f->tracks.at[t->slot] = *vec_last(&f->tracks);
	f->tracks.at[t->slot]->slot = t->slot;
	f->tracks.len--;
	f->polled_is_stale = true;
	if (t->fd >= 0) {
		close(t->fd);
		f->open_count--;
	}
	if (t->mark)
		bookmark_free(t->mark);
	walk_root_release(&t->origin);
	free(t->path);
	free(t->within);
	free(t->real_path);
	free(t->identity);
	free(t->name);
	free(t->file_name);
	free(t);
}

static bool needs_polling(const struct follower *f, const struct track *t, time_t now)
{
	bool is_active = t->seen.st_mtime > now - ACTIVE_MS / 1000;

	return t->is_lost || t->is_link || (f->has_gaps && is_active);
}

static void poll_track(struct follower *f, struct track *t)
{
	struct statx fresh;
	struct stat st;

	/* NFS would otherwise answer from its cache, for up to a minute. */
	if (f->has_gaps && t->fd >= 0)
		statx(t->fd, "", AT_EMPTY_PATH | AT_STATX_FORCE_SYNC, STATX_SIZE, &fresh);
	if (!t->is_lost && (stat(t->path, &st) || track_by_inode(f, &st) != t)) {
		track_lose(f, t);
		f->scan_due_ms = 0;
	}
	if (!t->is_lost || (t->fd >= 0 && !fstat(t->fd, &st)))
		track_notice(f, t, &st);
}

bool tracks_poll(struct follower *f)
{
	if (f->polled_is_stale) {
		time_t now = time(NULL);

		f->polled.len = 0;
		f->polled_is_stale = false;
		vec_each(t, &f->tracks)
			if (((*t)->is_in_polled = needs_polling(f, *t, now)))
				vec_push(&f->polled, *t);
	}
	vec_each(t, &f->polled)
		poll_track(f, *t);
	return f->polled.len;
}

void tracks_release(struct follower *f)
{
	f->due.len = 0;
	while (f->tracks.len)
		track_free(f, *vec_last(&f->tracks));
	vec_release(&f->tracks);
	vec_release(&f->polled);
	vec_release(&f->due);
}

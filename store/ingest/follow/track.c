/* The tables of tracks, and their descriptors. */
#include <fcntl.h>
#include <unistd.h>

#include "ingest/follow/follower.h"
#include "ingest/walk/safe_open.h"

enum {
	ACTIVE_MS =
		10 * 60 * 1000, /* since its last change, for a file to be looked at each tick */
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

static int compare_families(const void *a, const void *b)
{
	return strcmp(((const struct followed_source *)a)->identity,
		      ((const struct followed_source *)b)->identity);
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

/* Files that would be lost with their descriptor come last. */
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
		if ((*t)->fd >= 0 && !(*t)->is_pipe)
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
			     .is_unread = true,
			     .index = UINT32_MAX };
	f->open_count++;
	vec_push(&f->tracks, t);
	set_add(&f->by_inode, t, compare_inodes);
	return t;
}

static void leave_family(struct follower *f, struct track *t)
{
	struct followed_source *family = t->family;
	size_t kept = 0;

	if (!family)
		return;
	track_due(f, t, NEVER); /* so that the next round frees the family, if it is empty */
	vec_each(member, &family->tracks)
		if (*member != t)
			family->tracks.at[kept++] = *member;
	family->tracks.len = kept;
}

/* Of two files that are found at different times, the older may come second if it was moving. */
static bool goes_before(const struct track *t, const struct track *other)
{
	int64_t mtime = time_of_timespec(t->seen.st_mtim);
	int64_t others = time_of_timespec(other->seen.st_mtim);

	return other->index == UINT32_MAX && other->listing != t->listing &&
	       (mtime < others || (mtime == others && !other->is_rotated));
}

static void enter_family(struct track *t)
{
	struct followed_source *family = t->family;
	size_t at = family->tracks.len;

	vec_push(&family->tracks, t);
	for (; at && goes_before(t, family->tracks.at[at - 1]); at--)
		family->tracks.at[at] = family->tracks.at[at - 1];
	family->tracks.at[at] = t;
}

void track_join(struct follower *f, struct track *t, const char *identity, const char *name,
		const char *file_name)
{
	leave_family(f, t);
	t->family = set_find(&f->families, &(struct followed_source){ (char *)identity },
			     compare_families);
	if (!t->family) {
		t->family = NEW(struct followed_source);
		*t->family = (struct followed_source){ xstrdup(identity), xstrdup(name),
						       xstrdup(file_name), .current = UINT32_MAX };
		set_add(&f->families, t->family, compare_families);
	}
	t->listing = f->listing;
	t->was_current = t->is_copy = false;
	enter_family(t);
	if (t->mark)
		bookmark_free(TAKE(t->mark));
	t->anchors = (struct anchors){ 0 };
	t->index = UINT32_MAX;
	t->is_unread = true;
	track_due(f, t, 0);
}

void track_place(struct follower *f, struct track *t, const struct walk_root *origin,
		 const char *within)
{
	AUTO_FREE char *path = xprintf("%s%s", origin->shown, within);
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
	t->real_path = xprintf("%s%s", origin->real, within);
	walk_root_copy(&t->origin, origin);
	t->is_lost = false;
	set_add(&f->by_path, t, compare_paths);
}

void track_rotate(struct follower *f, struct track *t)
{
	if (!t->is_rotated)
		t->left_ms = clock_ms();
	t->is_rotated = true;
	track_due(f, t, 0);
}

void track_lose(struct follower *f, struct track *t)
{
	if (!t->is_lost)
		set_remove(&f->by_path, t, compare_paths);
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
	t->is_doubted |= same_size && !same_mtime && !t->is_pipe;
	t->has_shrunk |= st->st_size < t->seen.st_size && !t->anchors.size && !t->is_pipe;
	t->seen = *st;
	t->is_unread = true;
	t->changed_ms = clock_ms();
	track_due(f, t, 0);
}

void track_due(struct follower *f, struct track *t, int64_t when_ms)
{
	t->due_ms = MIN(t->due_ms, when_ms);
	if (!t->family->is_due)
		vec_push(&f->due, t->family);
	t->family->is_due = true;
}

bool track_reopen(struct follower *f, struct track *t)
{
	struct stat st;

	if (t->fd >= 0 || t->is_lost)
		return t->fd >= 0;
	make_room(f);

	int fd = safe_open(t->path, TRACK_OPEN_FLAGS);

	if (fd < 0) {
		if (errno != ENOENT)
			report_skipped(&f->visitor, true, "%s: %s", t->path,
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
	leave_family(f, t);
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
	free(t);
}

void family_free(struct follower *f, struct followed_source *family)
{
	set_remove(&f->families, family, compare_families);
	vec_release(&family->tracks);
	free(family->identity);
	free(family->name);
	free(family->file_name);
	free(family);
}

static bool needs_polling(const struct follower *f, const struct track *t, time_t now)
{
	bool is_active = t->seen.st_mtime > now - ACTIVE_MS / 1000;

	return !t->is_pipe && (t->is_lost || t->is_link || (f->has_gaps && is_active));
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
	while (f->tracks.len)
		track_free(f, *vec_last(&f->tracks));
	while (f->families)
		family_free(f, set_any(f->families));
	vec_release(&f->tracks);
	vec_release(&f->polled);
	vec_release(&f->due);
}

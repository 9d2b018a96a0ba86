/* Finds the files that the arguments stand for now, and keeps a track for each. */
#include <dirent.h>
#include <unistd.h>

#include "base/clock.h"
#include "ingest/follow/follower.h"
#include "ingest/walk/safe_open.h"
#include "ingest/walk/webhelp_pages.h"

enum {
	/*
	 * How often to scan although inotify works. It misses writes through mmap, and new mounts.
	 */
	RESCAN_MS = 30000,
	/* How many times its own length the follower waits between two scans. */
	REST_POLLING = 40,
	REST_WATCHING = 1000,
};

/* Whether the name is one of `names`, or extends one as a rotated file's name would. */
static bool is_akin(const struct interner *names, struct slice name)
{
	for (size_t n = name.len; n; n--)
		if ((n == name.len || name.ptr[n] == '.' || name.ptr[n] == '-') &&
		    intern_find(names, slice_head(name, n)) != INTERN_NONE)
			return true;
	return false;
}

static uint32_t add_origin(struct listing *l, const struct walk_root *from)
{
	uint32_t origin = listing_add_origin(l, from->shown, from->real, from->label, from->root);

	l->origins.at[origin].is_argument = from->is_argument;
	return origin;
}

void discover_name(struct follower *f, struct listing *l, const struct folder *folder,
		   const char *name)
{
	AUTO_FREE char *within = xconcat(folder->path, name);
	AUTO_FREE char *path = xconcat(folder->origin.shown, within);
	struct track *t = track_by_path(f, path);
	struct stat st;

	if (!folder->is_whole && !is_akin(&folder->names, slice_of(name)))
		return;

	bool exists = !stat(path, &st);

	if (t && exists && track_by_inode(f, &st) == t && t->fd >= 0) {
		t->scan = f->scan;
		track_notice(f, t, &st);
		return;
	}
	if (t && (!exists || track_by_inode(f, &st) != t))
		track_lose(f, t);
	if (!exists && !folder->is_whole &&
	    intern_find(&folder->names, slice_of(name)) != INTERN_NONE)
		intern(&f->missing, slice_of(path));
	if (exists && (folder->is_whole || S_ISREG(st.st_mode)))
		list_files_below(l, add_origin(l, &folder->origin), within, &f->session.visitor);
	else if (exists && intern_find(&folder->names, slice_of(name)) != INTERN_NONE)
		f->scan_due_ms = 0;
}

static bool is_argument(const struct follower *f, const struct walk_root *origin, struct slice name)
{
	AUTO_FREE char *path = xprintf("%s%.*s", origin->shown, FMT(name));

	return intern_find(&f->arguments, slice_of(path)) != INTERN_NONE;
}

static struct track *open_track(struct follower *f, const char *path)
{
	int fd = safe_open(path, OPEN_FLAGS);
	struct stat st;

	if (fd < 0) {
		if (errno != ENOENT)
			report_skipped(&f->session.visitor, true, "%s: %s", path,
				       safe_open_failure(errno));
		return NULL;
	}
	if (!fstat(fd, &st) && S_ISREG(st.st_mode) && !track_by_inode(f, &st))
		return track_new(f, fd, &st);
	close(fd);
	f->scan_due_ms = 0; /* it was replaced just now */
	return NULL;
}

static bool is_still_named(struct follower *f, const struct track *t)
{
	struct stat st;

	return !t->is_lost && !stat(t->path, &st) && track_by_inode(f, &st) == t;
}

static void set_text(char **place, char *text)
{
	free(*place);
	*place = text;
}

/* Gives the track its names. Once it has been read, a new name does not change its source. */
static void name_track(struct follower *f, struct track *t, const struct listing *l,
		       const struct listed_file *e, const struct listed_file *namer)
{
	const struct walk_root *origin = entry_origin(l, e);
	const char *given = origin->is_argument ? f->session.visitor.name : NULL;
	AUTO_FREE char *identity = given ? xprintf("name:%s", given)
					 : xprintf("%s%.*s", origin->real, FMT(entry_stem(l, e)));
	bool is_rotated = e->age != AGE_CURRENT || (t->mark && strcmp(t->identity, identity) != 0);

	set_text(&t->identity, TAKE(identity));
	set_text(&t->name, given ? xstrdup(given) : entry_name(l, namer, entry_stem(l, namer)));
	set_text(&t->file_name, slice_dup(base_name(entry_stem(l, e))));
	track_place(f, t, origin, entry_path(l, e));
	t->is_link = e->is_link;
	t->is_unread = true;
	f->polled_is_stale |= t->is_link || f->has_gaps;
	if (is_rotated)
		track_rotate(f, t);
	t->is_rotated = e->age != AGE_CURRENT;
	track_due(f, t, 0);
}

static void discover_entry(struct follower *f, const struct listing *l, const struct listed_file *e,
			   const struct listed_file *namer)
{
	const struct walk_root *origin = entry_origin(l, e);
	AUTO_FREE char *path = xconcat(origin->shown, entry_path(l, e));
	struct stat st;

	if (stat(path, &st))
		return;

	struct track *t = track_by_inode(f, &st);

	if (t && (t->is_lost || strcmp(t->path, path) != 0) && !is_still_named(f, t)) {
		/* Without a descriptor, the inode's number may have gone to another file. */
		if (t->fd < 0) {
			track_free(f, t);
			t = NULL;
		}
	} else if (t) {
		t->scan = f->scan;
		track_notice(f, t, &st);
		return;
	}

	/* A named file's rotations are read when it is, and only as far as they hold its lines. */
	if (!t && ((origin->is_argument && !is_argument(f, origin, slice_of(entry_path(l, e)))) ||
		   !(t = open_track(f, path))))
		return;
	if (!t->mark && was_replaced(e, &t->seen))
		t->listed_mtime = (int64_t)e->mtime_s * MICROS;
	t->scan = f->scan;
	name_track(f, t, l, e, namer);
}

void discover_listed(struct follower *f, struct listing *l)
{
	const struct listed_file *namer = NULL;

	if (f->session.visitor.name)
		l->prefix = xprintf("%s/", f->session.visitor.name);
	listing_order(l, NULL, &f->session.visitor);
	if (f->paths.len > 1)
		listings_name_apart(&l, 1, f->session.visitor.name);
	for (size_t i = 0; i < l->entries.len; i++) {
		if (!namer || namer->source != l->entries.at[i].source)
			namer = &l->entries.at[find_namer(l, i)];
		discover_entry(f, l, &l->entries.at[i], namer);
	}
}

/* Lists the named files of one directory, with their rotations. */
static void list_named(struct follower *f, struct listing *l, struct folder *folder)
{
	struct walk_root *origin = &folder->origin;
	AUTO_FREE char *real = realpath(*origin->shown ? origin->shown : ".", NULL);

	if (!real) {
		f->has_gaps = true;
		return;
	}
	origin->real = xconcat(real, real[1] ? "/" : "");
	origin->root = xstrdup(origin->real);
	origin->label = xstrdup("");
	watch_folder(f, origin, "", &folder->names);
	for (uint32_t i = 0; i < intern_count(&folder->names); i++) {
		AUTO_FREE char *name = slice_dup(intern_text(&folder->names, i));

		discover_name(f, l, folder, name);
	}

	DIR *directory = opendir(real);

	for (const struct dirent *found; directory && (found = readdir(directory));)
		if (intern_find(&folder->names, slice_of(found->d_name)) == INTERN_NONE)
			discover_name(f, l, folder, found->d_name);
	if (directory)
		closedir(directory);
}

/* The arguments that are no directories, by the directory that they lie in. */
struct named {
	struct interner parents;
	VEC(struct folder) folders;
};

static void add_named(struct follower *f, struct named *named, const char *argument)
{
	struct slice path = slice_of(argument);

	while (path.len > 1 && slice_chop(&path, S("/")))
		continue;

	struct slice name = base_name(path);
	struct slice parent = directory_part(path);
	uint32_t at = intern(&named->parents, parent);

	if (at == named->folders.len)
		vec_push(&named->folders,
			 (struct folder){ .origin = { slice_dup(parent), .is_argument = true },
					  .path = "" });
	intern(&named->folders.at[at].names, name);
	intern(&f->arguments, path);
}

static void add_file_argument(struct follower *f, struct named *named, const char *path)
{
	AUTO_FREE char *companion = f->session.visitor.name ? NULL : webhelp_pages_of(path);

	add_named(f, named, path);
	if (companion)
		add_named(f, named, companion);
}

static void list_arguments(struct follower *f, struct listing *l)
{
	AUTO_FREE VEC(char *) directories = { 0 };
	struct named named = { 0 };
	struct stat st;

	vec_each(path, &f->paths) {
		int failure = stat(*path, &st) ? errno : 0;

		if (failure && (f->scan == 1 || failure != ENOENT))
			report_say(f->session.report, SEVERITY_NOTICE, "%s: %s; waiting for it",
				   *path, strerror(failure));
		if (failure || S_ISREG(st.st_mode))
			add_file_argument(f, &named, *path);
		else if (S_ISDIR(st.st_mode))
			vec_push(&directories, *path);
		else
			report_skipped(&f->session.visitor, true, "%s: %s, not a regular file",
				       *path, special_file_kind(st.st_mode));
	}
	list_files(l, directories.at, directories.len, &f->session.visitor);
	vec_each(folder, &named.folders) {
		list_named(f, l, folder);
		walk_root_release(&folder->origin);
		intern_release(&folder->names);
	}
	vec_release(&named.folders);
	intern_release(&named.parents);
}

void discover_all(struct follower *f)
{
	AUTO(listing_release) struct listing l = { 0 };
	int64_t start = clock_ms();

	f->scan++;
	f->has_gaps = false;
	list_arguments(f, &l);
	f->scan_due_ms = NEVER;
	discover_listed(f, &l);
	vec_each(t, &f->tracks)
		if ((*t)->scan != f->scan && !is_still_named(f, *t))
			track_lose(f, *t);
	watch_prune(f, false);
	f->polled_is_stale = true;

	int64_t now = clock_ms();
	int64_t spent = f->scan > 1 ? now - start : 0;

	f->scan_due_ms =
		MIN(f->scan_due_ms, now + (f->has_gaps ? MAX(TICK_MS, spent * REST_POLLING)
						       : MAX(RESCAN_MS, spent * REST_WATCHING)));
}

/* Learns from inotify which names to look at. */
#include <sys/inotify.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "ingest/follow/follower.h"

enum {
	EVENTS = IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF |
		 IN_DELETE_SELF | IN_ONLYDIR | IN_EXCL_UNLINK,
	MOST_READS = 64, /* at a time, as a busy writer's events would never end */
};

static int compare_folders(const void *a, const void *b)
{
	return COMPARE(((const struct folder *)a)->watch, ((const struct folder *)b)->watch);
}

static struct folder *folder_of(struct follower *f, int watch)
{
	return set_find(&f->folders, &(struct folder){ watch }, compare_folders);
}

static void say_polling(struct follower *f, int cause)
{
	report_say(f->session.report, SEVERITY_NOTICE, "inotify: %s; polling instead",
		   cause == ENOSPC   ? "too many directories for fs.inotify.max_user_watches"
		   : cause == EMFILE ? "too many users for fs.inotify.max_user_instances"
				     : strerror(cause));
}

void watch_start(struct follower *f)
{
	if (f->session.options->poll || !f->paths.len)
		return;
	f->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
	if (f->inotify < 0)
		say_polling(f, errno);
}

/*
 * Whether the filesystem is local. On NFS, Lustre, GPFS and FUSE, another machine's writes give no
 * events.
 */
static bool is_local(const char *path)
{
	static const uint32_t kinds[] = {
		0xef53 /* ext4 */,      0x58465342 /* XFS */,     0x9123683e /* Btrfs */,
		0x2fc12fc1 /* ZFS */,   0xf2f52010 /* F2FS */,    0x01021994 /* tmpfs */,
		0x858458f6 /* ramfs */, 0x794c7630 /* overlay */, 0xca451a4e /* bcachefs */,
	};
	struct statfs fs;

	if (statfs(path, &fs))
		return false;
	for (size_t i = 0; i < COUNT_OF(kinds); i++)
		if ((uint32_t)fs.f_type == kinds[i])
			return true;
	return false;
}

void watch_folder(struct follower *f, const struct walk_root *origin, const char *path,
		  const struct interner *names)
{
	AUTO_FREE char *real = xconcat(origin->real, path);
	int watch = f->inotify < 0 ? -1 : inotify_add_watch(f->inotify, real, EVENTS);

	if (watch < 0 && f->inotify >= 0 && errno == ENOSPC)
		say_polling(f, errno);
	if (!f->has_gaps && (watch < 0 || !is_local(real))) {
		f->has_gaps = true;
		f->scan_due_ms = MIN(f->scan_due_ms, clock_ms() + TICK_MS);
	}
	if (watch < 0)
		return;

	struct folder *folder = folder_of(f, watch);

	if (!folder) {
		folder = NEW(struct folder);
		folder->watch = watch;
		set_add(&f->folders, folder, compare_folders);
	} else if (folder->scan == f->scan && (names || folder->is_whole)) {
		/* The arguments spell one directory in two ways, and events come for only one. */
		f->has_gaps |= names && !folder->is_whole;
		return;
	}
	walk_root_copy(&folder->origin, origin);
	free(folder->path);
	folder->path = xstrdup(path);
	folder->is_whole = !names;
	folder->scan = f->scan;
	intern_clear(&folder->names);
	for (uint32_t i = 0; names && i < intern_count(names); i++)
		intern(&folder->names, intern_text(names, i));
}

struct pruning {
	uint64_t kept_scan;
	VEC(struct folder *) gone;
};

static void note_if_gone(void *item, void *context)
{
	struct folder *folder = item;
	struct pruning *p = context;

	if (folder->scan != p->kept_scan)
		vec_push(&p->gone, folder);
}

static void folder_free(struct follower *f, struct folder *folder)
{
	inotify_rm_watch(f->inotify, folder->watch);
	set_remove(&f->folders, folder, compare_folders);
	walk_root_release(&folder->origin);
	intern_release(&folder->names);
	free(folder->path);
	free(folder);
}

void watch_prune(struct follower *f, bool all)
{
	struct pruning p = { all ? 0 : f->scan };

	set_each(f->folders, note_if_gone, &p);
	vec_each(folder, &p.gone)
		folder_free(f, *folder);
	vec_release(&p.gone);
}

/* Adds the event's watch and name, as one key, to `touched`. */
static void take_event(struct follower *f, const struct inotify_event *event,
		       struct interner *touched)
{
	struct folder *folder = folder_of(f, event->wd);
	AUTO_BUF key = { 0 };

	if (event->mask & IN_Q_OVERFLOW)
		f->scan_due_ms = 0;
	if (!folder)
		return;
	if (event->mask & IN_MOVE_SELF || (event->mask & IN_IGNORED && !*folder->path))
		f->scan_due_ms = 0;
	if (event->mask & IN_IGNORED)
		folder_free(f, folder);
	if (!event->len)
		return;
	buf_add(&key, (struct slice){ (const char *)&event->wd, sizeof(event->wd) });
	buf_adds(&key, event->name);
	intern(touched, buf_slice(&key));
}

void watch_read_events(struct follower *f)
{
	_Alignas(struct inotify_event) char events[16 << 10];
	AUTO(intern_release) struct interner touched = { 0 };
	AUTO(listing_release) struct listing l = { 0 };
	ssize_t n;

	for (int i = 0; i < MOST_READS && (n = read(f->inotify, events, sizeof(events))) > 0; i++) {
		for (const char *at = events; at < events + n;) {
			const struct inotify_event *event = (const void *)at;

			take_event(f, event, &touched);
			at += sizeof(*event) + event->len;
		}
	}
	for (uint32_t i = 0; i < intern_count(&touched); i++) {
		struct slice key = intern_text(&touched, i);
		AUTO_FREE char *name = slice_dup(slice_from(key, sizeof(int)));
		int watch;

		memcpy(&watch, key.ptr, sizeof(watch));
		if (folder_of(f, watch))
			discover_name(f, &l, folder_of(f, watch), name);
	}
	discover_listed(f, &l);
}

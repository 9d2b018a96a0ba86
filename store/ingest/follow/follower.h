/*
 * store/ingest/follow goes on storing files as they grow. discover.c finds the files and makes a
 * track of each, watch.c says when to look, and store_growth.c hands what a track has gained to
 * ../source, which tells rotations and copies as it does for a plain ingest. pipe.h does the same
 * for pipes, and follow.c has the loop. This header is what those parts share.
 */
#pragma once

#include <poll.h>
#include <time.h>

#include "ingest/follow/growing_stream.h"
#include "ingest/follow/pipe.h"
#include "ingest/follow/tsearch_set.h"
#include "ingest/stop.h"
#include "ingest/walk/visit.h"
#include "ingest/walk/walk.h"

#define NEVER INT64_MAX
enum { TICK_MS = 250 }; /* between two looks at files that inotify cannot watch */

/* A file that is being followed. It is known by its inode, as its name may change. */
struct track {
	size_t slot; /* in the follower's list */
	dev_t device;
	ino_t inode;
	char *path, *real_path;
	char *identity, *name, *file_name; /* as in struct input */
	struct walk_root origin;           /* with `within`, where it was found */
	char *within;
	int fd;           /* -1 if it was closed to spare descriptors */
	struct stat seen; /* at the last look */
	uint64_t scan;    /* the number of the last scan that found it */
	int64_t changed_ms, due_ms;
	int64_t begun_ms; /* when it was first seen to have text, or 0 */
	/* If another file had this name when it was listed, that file's mtime. Otherwise 0. */
	int64_t listed_mtime;

	bool is_due;     /* it is in the follower's `due` */
	bool is_rotated; /* it does not have the source's plain name */
	bool is_leaving; /* it was just rotated, so its lines precede the next file's */
	bool is_lost;    /* it has no name that is followed */
	bool is_link;    /* a symbolic link, whose target's changes give no events */
	bool is_in_polled;
	bool is_unread;     /* it has changed since it was read */
	bool is_open_ended; /* it was read, up to a line or record that is not whole */
	bool is_packed;     /* compressed, or an archive */
	bool is_stuck;      /* at a line that is too long */
	bool is_decoded;

	struct anchors anchors;
	/* When to hash the whole file again, since the anchors cover only its two ends. */
	int64_t check_ms;
	bool needs_check;
	struct bookmark *mark; /* or NULL */
};

/* A directory that is followed, wholly or for some names. */
struct folder {
	int watch;
	struct walk_root origin;
	char *path; /* below the origin; empty, or ends in a slash */
	bool is_whole;
	struct interner names; /* the files to follow, unless `is_whole` */
	uint64_t scan;
};

struct follower {
	struct session session;    /* first, as visitors get its address */
	VEC(char *) paths;         /* all arguments but pipes */
	struct interner arguments; /* those that name files */
	VEC(struct followed_pipe {
		struct walk walk; /* holds the listing that names the pipe */
		struct pipe pipe;
	} *) pipes;

	void *by_inode, *by_path, *folders; /* trees */
	VEC(struct track *) tracks;
	VEC(struct track *) polled; /* not to be used while `polled_is_stale` */
	bool polled_is_stale;
	VEC(struct track *) due;
	struct interner missing; /* named files that were found to be gone since the last round */
	size_t open_count, open_limit;

	int inotify;   /* or -1 */
	bool has_gaps; /* some directory gives no events */
	uint64_t scan; /* the number of full scans so far */
	int64_t scan_due_ms;
};

/* track.c */
struct track *track_by_inode(struct follower *f, const struct stat *st);
struct track *track_by_path(struct follower *f, const char *path);
/* Takes over the descriptor. The track has no name until track_place(). */
struct track *track_new(struct follower *f, int fd, const struct stat *st);
void track_place(struct follower *f, struct track *t, const struct walk_root *origin,
		 const char *within);
/* Notes that the track's name is gone, or now belongs to another file. */
void track_lose(struct follower *f, struct track *t);
void track_rotate(struct follower *f, struct track *t);
/* Makes the track due if `st` shows that the file has changed. */
void track_notice(struct follower *f, struct track *t, const struct stat *st);
void track_due(struct follower *f, struct track *t, int64_t when_ms);
/* Opens the file again if it was closed. Returns false if its name is gone. */
bool track_reopen(struct follower *f, struct track *t);
void track_free(struct follower *f, struct track *t);
/* Looks at the tracks that give no events, and returns whether there are any. */
bool tracks_poll(struct follower *f);
void tracks_release(struct follower *f);
void walk_root_copy(struct walk_root *to, const struct walk_root *from);

/* discover.c */
void discover_all(struct follower *f);
/* Adds a name in a folder to the listing, if it is followed. */
void discover_name(struct follower *f, struct listing *l, const struct folder *folder,
		   const char *name);
void discover_listed(struct follower *f, struct listing *l);

/* watch.c */
void watch_start(struct follower *f);
/* `names` are the arguments that lie in the directory, or NULL for all of it. */
void watch_folder(struct follower *f, const struct walk_root *origin, const char *path,
		  const struct interner *names);
void watch_read_events(struct follower *f);
/* Forgets the folders that the last scan did not find, or all. */
void watch_prune(struct follower *f, bool all);

/* store_growth.c */
/* Stores what the file has gained. Returns 1 if the track is no longer needed. */
int track_read(struct follower *f, struct track *t, bool is_last_round);

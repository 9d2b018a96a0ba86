/*
 * What the parts of a follower share. discover.c finds files and makes tracks of them, watch.c and
 * pipe.c say when to look, and reading.c stores what a track has gained.
 */
#pragma once

#include <fcntl.h>
#include <poll.h>
#include <time.h>

#include "ingest/follow/growing_stream.h"
#include "ingest/follow/tsearch_set.h"
#include "ingest/session.h"
#include "ingest/stop.h"
#include "ingest/walk/visit.h"

#define NEVER INT64_MAX
#define TRACK_OPEN_FLAGS (O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK)
enum { TICK_MS = 250 }; /* between two looks at what gives no events */

/* The files of one source. */
struct followed_source {
	char *identity, *name, *file_name;
	VEC(struct track *) tracks; /* the oldest first */
	uint32_t current; /* the source's file that the plain name had last, or UINT32_MAX */
	uint32_t floor;   /* those before this one have been rotated away */
	bool is_due;
};

/* A file by its inode, under whatever name. */
struct track {
	struct followed_source *family;
	size_t slot; /* in the follower's list */
	dev_t device;
	ino_t inode;
	char *path, *real_path;
	struct walk_root origin; /* with `within`, where it was found */
	char *within;
	int fd;           /* -1 if there were too many */
	struct stat seen; /* at the last look */
	uint64_t scan;    /* the last one that found it */
	uint64_t listing; /* the one that brought it into its family */
	int64_t changed_ms, left_ms, due_ms;
	int64_t begun_ms; /* when it was first seen to have text, or 0 */

	bool is_rotated; /* it does not have the source's plain name, since `left_ms` */
	bool is_lost;    /* it has no name that is followed */
	bool is_link;    /* so no event tells of its changes */
	bool is_in_polled;
	bool is_unread;     /* it has changed since it was read */
	bool is_open_ended; /* it was read, up to a line or record that is not whole */
	bool is_packed;     /* compressed, or an archive */
	bool is_stuck;      /* at a line that is too long */
	bool is_doubted;    /* it was written to and did not grow */
	bool is_emptied; /* it no longer holds what was read, and copies of it have been looked for
			  */
	bool is_pipe;    /* it is the spool of one */
	bool has_ended;  /* that pipe */
	bool is_decoded;
	bool has_shrunk;  /* before any of it was read */
	bool was_current; /* it has been read under the plain name */
	bool is_copy;     /* of such a file, which was still there */

	struct anchors anchors;
	struct bookmark *mark; /* or NULL */
	uint32_t index;        /* among the source's files, or UINT32_MAX */
};

/* A directory that is followed, wholly or for some names. */
struct folder {
	int watch;
	struct walk_root origin;
	char *path; /* below the origin; empty, or ends in a slash */
	bool is_whole;
	struct interner names; /* that were arguments, if it is not whole */
	uint64_t scan;
};

struct pipe {
	const char *path;
	int fd; /* -1 after its end */
	bool is_named;
	uint64_t size, released; /* of its spool */
	struct track *track;
};

struct follower {
	struct session session; /* first, as visitors get its address */
	struct input_visitor visitor;
	VEC(char *) paths;         /* all arguments but pipes */
	struct interner arguments; /* those that name files */
	VEC(struct pipe) pipes;
	time_t started;

	void *by_inode, *by_path, *families, *folders; /* trees */
	VEC(struct track *) tracks;
	VEC(struct track *) polled; /* not to be used while `polled_is_stale` */
	bool polled_is_stale;
	VEC(struct followed_source *) due;
	size_t open_count, open_limit;

	int inotify;   /* or -1 */
	bool has_gaps; /* some directory gives no events */
	uint64_t scan; /* counts those of everything */
	int64_t scan_due_ms;
	uint64_t listing;     /* counts those of anything */
	bool has_new_current; /* this look has found a new file under a plain name */
};

/* track.c */
struct track *track_by_inode(struct follower *f, const struct stat *st);
struct track *track_by_path(struct follower *f, const char *path);
/* Takes the descriptor. It is in no family yet. */
struct track *track_new(struct follower *f, int fd, const struct stat *st);
void track_join(struct follower *f, struct track *t, const char *identity, const char *name,
		const char *file_name);
void track_place(struct follower *f, struct track *t, const struct walk_root *origin,
		 const char *within);
/* Its name is gone, or is another file's. */
void track_lose(struct follower *f, struct track *t);
void track_rotate(struct follower *f, struct track *t);
/* Makes it due if it has changed. */
void track_notice(struct follower *f, struct track *t, const struct stat *st);
void track_due(struct follower *f, struct track *t, int64_t when_ms);
/* Gives it a descriptor again. False if its name is gone. */
bool track_reopen(struct follower *f, struct track *t);
void track_free(struct follower *f, struct track *t);
void family_free(struct follower *f, struct followed_source *family);
/* Looks at those that give no events, and says whether there are any. */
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

/* pipe.c */
bool is_pipe_argument(const char *path);
int pipe_add(struct follower *f, const char *path);
/* Moves what the pipe has into its spool. */
int pipe_read(struct follower *f, struct pipe *p);
void pipe_end(struct follower *f, struct pipe *p);
/* Frees the part of the spool that is stored. */
void pipe_trim(struct pipe *p);

/* reading.c */
int family_read(struct follower *f, struct followed_source *family, bool is_last_round);

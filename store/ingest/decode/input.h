/*
 * store/ingest/decode turns an opened file into the text that it holds. The file starts as a stream
 * of raw bytes (stream.h). As long as its first bytes name a compression or a character set, a
 * decoder is put on top (codec.h). What comes out is a tar archive, whose members each go the same
 * way (archive.c), a binary file, which is passed over (binary.h), or text.
 *
 * This file is what the rest of ingest sees of that, and of ../walk: input_walk() gives a visitor
 * each file of text as a `struct input`, in the order to store, which it can read and rewind.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "base/slice.h"

/* What the filesystem, or an archive, says about a file. */
struct file_status {
	int64_t mtime; /* in microseconds; now, for a pipe */
	uint32_t uid, gid, mode;
	bool is_sites, is_public; /* as in struct origin */
};

/* One file. It and its strings last until the visitor returns. */
struct input {
	const char *path;     /* for messages, as the user would write it: logs.tar/kern.log.1.gz */
	const char *identity; /* absolute, and equal for a source's rotations: /var/log/kern.log */
	const char *name;     /* the source's name if it is new and that name is free */
	const char *file_name; /* without directories, rotation and compression: kern.log */
	const char *real_path; /* absolute, also through an archive; a pipe has only its name */
	struct file_status status;
	uint64_t version; /* changes whenever the file may have; 0 if that cannot be known */
	struct stream *stream;
	bool is_decoded; /* so it may turn out corrupt at its very end */
	bool may_grow;   /* so a line or record at its end is not whole yet */
	uint64_t skip;   /* bytes at its start that offsets do not count */
	/* Stays with the file under any name, and is not given to a later one. 0 for a pipe. */
	uint64_t inode;
	/* For a member of an archive, the length of the archive's own path within `real_path`. */
	size_t archive_path_len;
	bool is_argument; /* the user named this very file */
	bool is_rotation; /* by its name */
	bool is_found;    /* beside another file, rather than listed (../walk/neighbours.h) */
	bool is_guess;    /* it is to be read only if it turns out to be a stored file */
	void *prepared;   /* what the visitor's prepare() gave for it, or NULL */
};

static inline bool input_is_pipe(const struct input *in)
{
	return *in->real_path != '/';
}

/*
 * Reads up to n bytes, and returns 0 only at the end. A checksum is verified before the end is
 * reported. A failure comes after the bytes that could be read, and its text names the path and the
 * cause.
 *
 * After -ENODATA (the file is cut short), -ESTALE (it was truncated meanwhile) and -EINTR (the
 * ingest is to stop), the bytes before are right. After -EBADMSG (it is corrupt) they may be wrong.
 */
ssize_t input_read(struct input *in, char *out, size_t n, struct error *err);

/*
 * Goes back to an offset that has been read. What cannot be opened again, such as a
 * member of an archive, is kept in a spool for this until input_last_pass().
 */
int input_rewind(struct input *in, uint64_t offset, struct error *err);
void input_last_pass(struct input *in);

/* The present size of a file that needs no decoding and can be read at any offset. Otherwise 0. */
uint64_t input_plain_size(const struct input *in);
/*
 * Reads such a file, on any thread. Returns 0 at the end or on a failure, which input_read() then
 * reports.
 */
size_t input_read_at(const struct input *in, uint64_t offset, char *out, size_t n);
/* Counts such a file as read up to there, for the progress. */
void input_count_read(const struct input *in, uint64_t offset);

bool input_can_repeat(const struct input *in); /* even after input_last_pass() */
/* How many NULs it starts with, as after copytruncate. Leaves the input anywhere. */
uint64_t input_hole(struct input *in);

/* Bytes of the paths as they lie on disk. Another thread may read these while the walk runs. */
struct input_progress {
	_Atomic uint64_t done;
	_Atomic uint64_t total; /* 0 if unknown, as with a pipe */
	bool paused;            /* the visitor sets this during a pass that stores nothing */
};

struct file_visit;
struct neighbours;
struct walk_root;

struct input_visitor {
	void *context;
	/* A negative result ends the walk, which returns it. */
	int (*file)(void *context, struct input *in);
	/* Something was passed over. `failed` makes the status 1; otherwise it is only a notice. */
	void (*skipped)(void *context, bool failed, const char *message);
	/* Whether the store has a source with this identity, which makes `NAME.1` a rotation. */
	bool (*known)(void *context, const char *identity);
	/* Whether a file name has a meaning of its own, so that its number is no rotation. */
	bool (*is_pattern)(void *context, const char *file_name);
	/* Optional: a file is read that was not asked for, as an argument needs it. */
	void (*added)(void *context, const char *path, const char *argument);
	/* Reads a pipe to its end, and visits what comes through it. It borrows the descriptor. */
	int (*pipe)(void *context, const struct file_visit *visit, int fd);
	/* Optional: a directory is about to be listed. `path` is empty or ends in a slash. */
	void (*enters)(void *context, const struct walk_root *origin, const char *path);
	/*
	 * Optional: gives 1 if a listed file is stored just as it is, so that it need not be
	 * opened. Of `in`, only `identity`, `real_path` and `version` are set.
	 */
	int (*is_stored)(void *context, struct input *in);
	/*
	 * Optional: does for a small file, ahead of its turn and on any thread, what needs no
	 * store. Gives a shared object (base/cache.h) or NULL. What it reads stays in memory for
	 * file().
	 */
	void *(*prepare)(void *context, struct input *in);

	unsigned threads;  /* for prepare(), with the walk's own */
	const char *name;  /* --name, or NULL */
	const char *store; /* this directory is never walked into */
	struct input_progress *progress;
	struct neighbours *neighbours;
};

int input_walk(char *const *paths, size_t count, const struct input_visitor *visitor);

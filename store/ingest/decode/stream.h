/* Bytes that can be read again: from a descriptor, an archive, or decoded from another stream. */
#pragma once

#include "base/spool.h"
#include "ingest/decode/input.h"

struct stream_ops {
	/* Sets *got, also when it fails. No bytes and no failure is the end. */
	int (*fill)(struct stream *s, char *out, size_t n, size_t *got, struct error *err);
	/* Makes fill() go on at `offset`. If this is NULL, all that is read is kept instead. */
	int (*seek)(struct stream *s, uint64_t offset, struct error *err);
	void (*release)(struct stream *s); /* may be NULL */
};

/* The first member of each kind of stream. */
struct stream {
	const struct stream_ops *ops;
	const char *path;     /* borrowed */
	struct stream *below; /* owned: what this one decodes */
	int fd;               /* borrowed: what it reads, or -1 */
	bool ignores_stop;    /* a stop does not end it, as its bytes could not be had again */
	bool random_access;   /* `position` may be moved past what has been read */
	bool keeping;
	struct spool kept; /* the first bytes */
	uint64_t position; /* of the next read; assign to it to rewind */
	uint64_t filled;   /* of the next fill() */
	/* Every pass ends at the same place in the same way, even if the file grows meanwhile. */
	bool ended;
	uint64_t end;
	struct error failure; /* code 0 for a proper end */
};

/* The seek() of a stream whose fill() reads at `filled`, so that there is nothing to do. */
int stream_seek_by_offset(struct stream *s, uint64_t offset, struct error *err);

/* Allocates `size` zeroed bytes that start with a stream. */
void *stream_new(size_t size, const struct stream_ops *ops, const char *path);
void stream_free(struct stream *s);
DEFINE_AUTO(struct stream, stream_free);

/* As input_read() and input_last_pass(). */
ssize_t stream_read(struct stream *s, char *out, size_t n, struct error *err);
void stream_last_pass(struct stream *s);

enum { HEAD_SIZE = 8192 };

/* Initialises a static slice with the bytes that a kind of file starts with. */
#define MAGIC_BYTES(literal) \
	{ \
		literal, sizeof(literal) - 1 \
	}

/* The start of a new stream, valid until the next read. A failure is left for the reader. */
struct slice stream_head(struct stream *s);

/* Turns positions in one file into progress. */
struct meter {
	struct input_progress *progress; /* may be NULL */
	uint64_t counted, size;
	bool paused;
};

void meter_reach(struct meter *m, uint64_t position);

/* Takes the spool. */
struct stream *stream_of_spool(struct spool *spool, const char *path);
/* These borrow the descriptor, the path and the meter. */
struct stream *stream_of_file(int fd, const char *path, struct meter *meter);
/* For /dev/kmsg or a file of /proc, opened non-blocking: ends where it would have to wait. */
struct stream *stream_of_kernel(int fd, const char *path, struct meter *meter);

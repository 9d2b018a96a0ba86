#include "ingest/follow/growing_stream.h"

#include <unistd.h>

#include "ingest/stop.h"

enum {
	ANCHOR_BYTES = 4096,
	/* A file within this distance of its end is finished even after a request to stop. */
	LAST_READ = 4 << 20,
};

struct growing {
	struct stream stream;
	struct anchors anchors;
	struct slice remains;
};

static bool hash_at(int fd, uint64_t offset, size_t n, uint64_t *hash)
{
	char bytes[ANCHOR_BYTES];

	if (TEMP_FAILURE_RETRY(pread(fd, bytes, n, (off_t)offset)) != (ssize_t)n)
		return false;
	*hash = slice_hash((struct slice){ bytes, n }, 0);
	return true;
}

bool anchors_take(int fd, uint64_t size, struct anchors *out)
{
	size_t n = MIN(size, ANCHOR_BYTES);

	out->size = size;
	return hash_at(fd, 0, n, &out->first) && hash_at(fd, size - n, n, &out->last);
}

bool anchors_hold(int fd, const struct anchors *anchors)
{
	struct anchors now;

	return !anchors->size || (anchors_take(fd, anchors->size, &now) &&
				  now.first == anchors->first && now.last == anchors->last);
}

/* If the anchors hold after a read, no truncation came before it. */
static int growing_fill(struct stream *s, char *out, size_t n, size_t *got, struct error *err)
{
	const struct anchors *anchors = &((struct growing *)s)->anchors;

	if (s->filled >= anchors->size)
		return 0;
	if (s->filled > LAST_READ && anchors->size - s->filled > LAST_READ)
		TRY(stop_check(err));
	n = MIN(n, anchors->size - s->filled);

	ssize_t result = TEMP_FAILURE_RETRY(pread(s->fd, out, n, (off_t)s->filled));

	if (result < 0)
		return error_at_path(err, errno, s->path);
	if (!result || !anchors_hold(s->fd, anchors))
		return error_set(err, ESTALE, "%s: truncated while it was read", s->path);
	*got = (size_t)result;
	return 0;
}

struct stream *stream_of_growing(int fd, const char *path, const struct anchors *anchors)
{
	static const struct stream_ops ops = { growing_fill, stream_seek_by_offset };
	struct growing *g = stream_new(sizeof(*g), &ops, path);

	g->stream.fd = fd;
	g->stream.random_access = true;
	g->anchors = *anchors;
	return &g->stream;
}

static int remains_fill(struct stream *s, char *out, size_t n, size_t *got,
			UNUSED struct error *err)
{
	const struct growing *g = (struct growing *)s;
	uint64_t left = g->anchors.size - s->filled;

	if (left && left <= g->remains.len) {
		*got = MIN(n, left);
		memcpy(out, slice_end(g->remains) - left, *got);
	}
	return 0;
}

struct stream *stream_of_remains(struct slice bytes, uint64_t offset, const char *path)
{
	static const struct stream_ops ops = { remains_fill, stream_seek_by_offset };
	struct growing *g = stream_new(sizeof(*g), &ops, path);

	g->remains = bytes;
	g->anchors.size = offset + bytes.len;
	return &g->stream;
}

#include "ingest/decode/stream.h"

#include <unistd.h>

/* The decoding libraries count bytes in 32 bits. */
#define FILL_LIMIT ((size_t)1 << 30)

void *stream_new(size_t size, const struct stream_ops *ops, const char *path)
{
	struct stream *s = xcalloc(1, size);

	s->ops = ops;
	s->path = path;
	s->fd = -1;
	s->keeping = !ops->seek;
	return s;
}

void stream_free(struct stream *s)
{
	while (s) {
		struct stream *below = s->below;

		if (s->ops->release)
			s->ops->release(s);
		spool_release(&s->kept);
		free(s);
		s = below;
	}
}

int stream_seek_by_offset(UNUSED struct stream *s, UNUSED uint64_t offset, UNUSED struct error *err)
{
	return 0;
}

static int fill_nothing(UNUSED struct stream *s, UNUSED char *out, UNUSED size_t n,
			UNUSED size_t *got, UNUSED struct error *err)
{
	return 0;
}

struct stream *stream_of_spool(struct spool *spool, const char *path)
{
	static const struct stream_ops ops = { fill_nothing, stream_seek_by_offset };
	struct stream *s = stream_new(sizeof(*s), &ops, path);

	s->kept = *spool;
	*spool = (struct spool){ 0 };
	return s;
}

static int seek(struct stream *s, struct error *err)
{
	if (!s->ops->seek)
		return error_set(err, ESPIPE, "%s: cannot be read a second time", s->path);
	TRY(s->ops->seek(s, s->position, err));
	s->filled = s->position;
	return 0;
}

static int keep(struct stream *s, struct slice fresh, struct error *err)
{
	if (s->keeping) {
		buf_add(&s->kept.tail, fresh);
		return spool_drain(&s->kept, err);
	}
	if (!s->ops->seek && fresh.len)
		spool_release(&s->kept);
	return 0;
}

static void end_here(struct stream *s, const struct error *failure)
{
	s->ended = true;
	s->end = s->position;
	if (failure)
		s->failure = *failure;
}

/* Takes new bytes, or finds the end. */
static size_t fill(struct stream *s, char *out, size_t n)
{
	struct error err;
	size_t got = 0;
	int result = s->filled == s->position ? 0 : seek(s, &err);

	if (!result)
		result = s->ops->fill(s, out, MIN(n, FILL_LIMIT), &got, &err);
	if (keep(s, (struct slice){ out, got }, &err) < 0)
		result = -1;
	s->filled += got;
	s->position += got;
	if (result < 0 || !got)
		end_here(s, result < 0 ? &err : NULL);
	return got;
}

static size_t read_some(struct stream *s, char *out, size_t n)
{
	uint64_t kept = spool_size(&s->kept);
	struct error err;

	if (s->ended)
		n = s->position < s->end ? MIN(n, s->end - s->position) : 0;
	if (!n)
		return 0;
	if (s->position >= kept)
		return fill(s, out, n);
	n = MIN(n, kept - s->position);
	if (spool_read(&s->kept, s->position, out, n, &err) < 0) {
		end_here(s, &err);
		return 0;
	}
	s->position += n;
	return n;
}

ssize_t stream_read(struct stream *s, char *out, size_t n, struct error *err)
{
	size_t done = 0;

	while (done < n) {
		size_t got = read_some(s, out + done, n - done);

		done += got;
		if (!got)
			break;
	}
	if (done || !n || !s->failure.code)
		return (ssize_t)done;
	*err = s->failure;
	return error_negative(err->code);
}

void stream_last_pass(struct stream *s)
{
	for (; s; s = s->below)
		s->keeping = false;
}

struct slice stream_head(struct stream *s)
{
	struct buf *head = &s->kept.tail;
	char piece[HEAD_SIZE];

	s->keeping = true;
	s->position = head->len;
	while (head->len < HEAD_SIZE && read_some(s, piece, HEAD_SIZE - head->len))
		continue;
	s->keeping = !s->ops->seek;
	s->position = 0;
	return slice_head(buf_slice(head), HEAD_SIZE);
}

ssize_t input_read(struct input *in, char *out, size_t n, struct error *err)
{
	return stream_read(in->stream, out, n, err);
}

int input_rewind(struct input *in, uint64_t offset, struct error *err)
{
	struct stream *s = in->stream;

	offset += in->skip;
	s->position = offset;
	/* Inside the head a decoder stays where it is, in case the reader goes on from there. */
	if (offset < spool_size(&s->kept) || offset == s->filled)
		return 0;
	return seek(s, err);
}

void input_last_pass(struct input *in)
{
	stream_last_pass(in->stream);
}

static const struct stream *lowest(const struct stream *s)
{
	while (s->below)
		s = s->below;
	return s;
}

bool input_can_repeat(const struct input *in)
{
	return lowest(in->stream)->random_access;
}

uint64_t input_hole(struct input *in)
{
	struct stream *s = in->stream;
	char piece[HEAD_SIZE];
	struct error ignored; /* the next pass meets it again */

	s->position = 0;
	if (stream_read(s, piece, 1, &ignored) <= 0 || piece[0])
		return 0;

	off_t data = s->random_access && s->fd >= 0 ? lseek(s->fd, 0, SEEK_DATA) : 0;
	uint64_t hole = s->position = data > 0 ? (uint64_t)data : 0;

	for (ssize_t n; (n = stream_read(s, piece, sizeof(piece), &ignored)) > 0;)
		for (ssize_t i = 0; i < n; i++, hole++)
			if (piece[i])
				return hole;
	return hole;
}

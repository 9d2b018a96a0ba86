/* Streams that read a file descriptor. */
#include "ingest/decode/stream.h"

#include <sys/stat.h>
#include <unistd.h>

#include "ingest/stop.h"

enum { KERNEL_RECORD_LIMIT = 16384 };

struct descriptor {
	struct stream stream;
	struct meter *meter;
	struct slice unread; /* in `record` */
	char record[];
};

void meter_reach(struct meter *m, uint64_t position)
{
	position = MIN(position, m->size);
	if (!m->progress || m->paused || m->progress->paused || position <= m->counted)
		return;
	m->progress->done += position - m->counted;
	m->counted = position;
}

static int account(struct descriptor *d, ssize_t result, size_t *got, struct error *err)
{
	if (result < 0)
		return error_at_path(err, errno, d->stream.path);
	*got = (size_t)result;
	meter_reach(d->meter, d->stream.filled + *got);
	return 0;
}

static int file_fill(struct stream *s, char *out, size_t n, size_t *got, struct error *err)
{
	struct descriptor *d = (struct descriptor *)s;

	TRY(s->ignores_stop ? 0 : stop_check(err));
	return account(d, TEMP_FAILURE_RETRY(pread(s->fd, out, n, (off_t)s->filled)), got, err);
}

uint64_t input_plain_size(const struct input *in)
{
	const struct stream *s = in->stream;
	struct stat st;

	if (s->ops->fill != file_fill || fstat(s->fd, &st) || !S_ISREG(st.st_mode))
		return 0;

	uint64_t end = MIN((uint64_t)st.st_size, s->ended ? s->end : UINT64_MAX);

	return end - MIN(end, in->skip);
}

size_t input_read_at(const struct input *in, uint64_t offset, char *out, size_t n)
{
	ssize_t got = TEMP_FAILURE_RETRY(pread(in->stream->fd, out, n, (off_t)(in->skip + offset)));

	return got > 0 ? (size_t)got : 0;
}

void input_count_read(const struct input *in, uint64_t offset)
{
	meter_reach(((struct descriptor *)in->stream)->meter, in->skip + offset);
}

/* The kernel gives whole records or nothing, and EPIPE once where some were overwritten. */
static int kernel_fill(struct stream *s, char *out, size_t n, size_t *got, struct error *err)
{
	struct descriptor *d = (struct descriptor *)s;

	while (!d->unread.len) {
		ssize_t result = read(s->fd, d->record, KERNEL_RECORD_LIMIT);

		if (result > 0)
			d->unread = (struct slice){ d->record, (size_t)result };
		else if (!result || errno == EAGAIN)
			return 0;
		else if (errno != EPIPE && errno != EINTR)
			return account(d, result, got, err);
	}
	n = MIN(n, d->unread.len);
	memcpy(out, d->unread.ptr, n);
	d->unread = slice_from(d->unread, n);
	return account(d, (ssize_t)n, got, err);
}

static struct stream *descriptor_new(const struct stream_ops *ops, size_t extra, int fd,
				     const char *path, struct meter *meter)
{
	struct descriptor *d = stream_new(sizeof(*d) + extra, ops, path);

	d->stream.fd = fd;
	d->meter = meter;
	return &d->stream;
}

struct stream *stream_of_file(int fd, const char *path, struct meter *meter)
{
	static const struct stream_ops ops = { .fill = file_fill, .seek = stream_seek_by_offset };
	struct stream *s = descriptor_new(&ops, 0, fd, path, meter);

	s->random_access = true;
	return s;
}

struct stream *stream_of_kernel(int fd, const char *path, struct meter *meter)
{
	static const struct stream_ops ops = { .fill = kernel_fill };

	return descriptor_new(&ops, KERNEL_RECORD_LIMIT, fd, path, meter);
}

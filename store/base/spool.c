#include "base/spool.h"

#include <fcntl.h>
#include <unistd.h>

enum { MEMORY_LIMIT = 4 << 20 };

void spool_release(struct spool *s)
{
	if (s->spilled)
		close(s->fd);
	buf_release(&s->tail);
	s->spilled = 0;
}

static int spill(struct spool *s, struct error *err)
{
	if (!s->spilled) {
		s->fd = temp_file();
		if (s->fd < 0)
			return temp_failed(err);
	}
	while (s->tail.len) {
		ssize_t n = write(s->fd, s->tail.at, s->tail.len);

		if (n < 0 && errno == EINTR)
			continue;
		if (n <= 0) {
			int failure = temp_failed(err);

			if (!s->spilled)
				close(s->fd);
			return failure;
		}
		s->spilled += (size_t)n;
		buf_consume(&s->tail, (size_t)n);
	}
	return 0;
}

int spool_drain(struct spool *s, struct error *err)
{
	return s->tail.len < MEMORY_LIMIT ? 0 : spill(s, err);
}

void spool_park(struct spool *s)
{
	struct error ignored;

	if (!s->tail.len || spill(s, &ignored) == 0)
		buf_release(&s->tail);
}

int spool_read(const struct spool *s, uint64_t offset, void *out, size_t n, struct error *err)
{
	char *at = out;

	if (offset > spool_size(s) || n > spool_size(s) - offset)
		return error_set(err, EIO, "read past the end of a temporary file");
	while (n && offset < s->spilled) {
		ssize_t got = pread(s->fd, at, MIN(n, s->spilled - offset), (off_t)offset);

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0)
			return temp_failed(err);
		at += got;
		offset += (size_t)got;
		n -= (size_t)got;
	}
	if (n)
		memcpy(at, s->tail.at + (offset - s->spilled), n);
	return 0;
}

int spool_digest(const struct spool *s, uint64_t *digest, struct error *err)
{
	char piece[16 << 10];

	*digest = 0;
	for (uint64_t at = 0; at < spool_size(s); at += sizeof(piece)) {
		size_t n = MIN(sizeof(piece), spool_size(s) - at);

		TRY(spool_read(s, at, piece, n, err));
		*digest = slice_hash((struct slice){ piece, n }, *digest);
	}
	return 0;
}

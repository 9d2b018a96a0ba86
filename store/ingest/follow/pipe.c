#include "ingest/follow/pipe.h"

#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/temp.h"
#include "ingest/decode/binary.h"
#include "ingest/decode/codec.h"
#include "ingest/decode/tar.h"
#include "ingest/source/ingest_file.h"
#include "ingest/stop.h"
#include "ingest/walk/safe_open.h"

enum {
	STEP = 256 << 10,
	MOST_AT_ONCE = 8 << 20,
	KEPT_HEAD = 1 << 20, /* bytes at the start, which tell the format */
	KEPT_BEHIND = 1 << 20,
	/* A plain ingest stores when the pipe is quiet, or has gone on for so long or so far. */
	QUIET_MS = 200,
	LONGEST_ROUND_MS = 5000,
	LARGEST_ROUND = 256 << 20,
};

int pipe_start(struct pipe *p)
{
	p->mark = bookmark_new();
	p->mark->is_one_way = true;
	p->spool = temp_file();
	fcntl(p->fd, F_SETPIPE_SZ, 1 << 20);
	return p->spool < 0 ? temp_failed(p->session->err) : 0;
}

static void pipe_end(struct pipe *p)
{
	if (p->fd >= 0)
		close(p->fd);
	p->fd = -1;
}

void pipe_release(struct pipe *p)
{
	pipe_end(p);
	if (p->spool >= 0)
		close(p->spool);
	bookmark_free(p->mark);
}

/* A named pipe never lacks a reader while it waits for its next writer. */
static void writer_has_left(struct pipe *p)
{
	int again = p->waits_for_writers ? safe_open(p->visit.path, OPEN_FLAGS) : -1;

	pipe_end(p);
	p->fd = again;
}

static int append(struct pipe *p, struct slice bytes)
{
	p->session->report->progress.done += p->session->follows ? 0 : bytes.len;
	while (bytes.len) {
		ssize_t n = pwrite(p->spool, bytes.ptr, bytes.len, (off_t)p->size);

		if (n < 0)
			return temp_failed(p->session->err);
		p->size += (size_t)n;
		bytes = slice_from(bytes, (size_t)n);
	}
	return 0;
}

int pipe_read(struct pipe *p)
{
	AUTO_FREE char *bytes = xrealloc(NULL, STEP, 1);

	for (uint64_t limit = p->size + MOST_AT_ONCE;
	     p->fd >= 0 && p->size < limit && poll(&(struct pollfd){ p->fd, POLLIN }, 1, 0) > 0;) {
		ssize_t n = read(p->fd, bytes, STEP);

		if (n > 0) {
			TRY(append(p, (struct slice){ bytes, (size_t)n }));
		} else if (!n) {
			writer_has_left(p);
			break;
		} else if (errno == EAGAIN) {
			break;
		} else if (errno != EINTR && errno != EPIPE) { /* /dev/kmsg has overwritten some */
			report_skipped(p->visit.visitor, true, "%s: %s", p->visit.path,
				       strerror(errno));
			pipe_end(p);
		}
	}
	return 0;
}

/* Frees the part of the spool that is stored. */
static void trim(struct pipe *p)
{
	uint64_t done = p->mark->feed ? p->mark->feed->read_bytes : 0;
	uint64_t from = MAX(p->released, KEPT_HEAD);

	if (done < from + (uint64_t)2 * KEPT_BEHIND)
		return;
	p->released = done - KEPT_BEHIND;
	fallocate(p->spool, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)from,
		  (off_t)(p->released - from));
}

static struct stream *spool_stream(const struct pipe *p, struct meter *meter)
{
	struct stream *s = stream_of_file(p->spool, p->visit.path, meter);

	s->ignores_stop = true;
	return s;
}

/* What is compressed or an archive can be read only when it is whole. */
static bool is_plain_text(const struct pipe *p)
{
	AUTO(stream_free_p) struct stream *s = spool_stream(p, &(struct meter){ 0 });
	struct error ignored;
	struct slice head;

	return stream_decode(&s, &head, &ignored) >= 0 && !s->below && slice_has(head, '\n') &&
	       !is_tar(head) && !binary_kind(s, head, S(""));
}

struct pipe_round {
	struct pipe *pipe;
	bool may_grow;
};

static int store_text(void *context, struct input *in)
{
	const struct pipe_round *round = context;
	struct error problem = { 0 };

	in->may_grow = round->may_grow;
	TRY(file_store(round->pipe->session, in, round->pipe->mark, &problem));
	round->pipe->is_done |= problem.code == E2BIG;
	return 0;
}

int pipe_store(struct pipe *p, bool is_last)
{
	bool is_whole = is_last || p->fd < 0;
	struct pipe_round round = { p, !is_whole };
	struct input_visitor visitor = { &round, store_text, .name = p->visit.visitor->name };
	struct meter meter = { 0 };
	struct file_visit visit = p->visit;

	if (p->is_done || (p->stored == p->size && !is_whole))
		return 0;
	p->is_done = is_whole;
	p->stored = p->size;
	p->is_text = p->is_text || is_plain_text(p);
	visit.status.mtime = wall_clock_us();
	visit.meter = &meter;
	if (!p->is_text)
		return is_whole ? visit_stream(&visit, spool_stream(p, &meter)) : 0;

	AUTO(stream_free_p) struct stream *s = spool_stream(p, &meter);

	visit.visitor = &visitor;
	TRY(visit_text(&visit, s));
	TRY(is_whole ? 0 : session_unlock(p->session));
	trim(p);
	return 0;
}

int pipe_ingest(struct session *s, const struct file_visit *visit, int fd)
{
	AUTO(pipe_release) struct pipe p = { s, *visit, fcntl(fd, F_DUPFD_CLOEXEC, 0) };
	int64_t due_ms = clock_ms() + LONGEST_ROUND_MS;

	TRY(pipe_start(&p));
	TRY(session_unlock(s));
	while (!p.is_done && !stop_requested()) {
		bool is_quiet = !stop_or_input(p.fd, p.size > p.stored ? QUIET_MS : -1);
		/* Text that has repeats is read from its start in every round. */
		uint64_t largest = MAX(LARGEST_ROUND, p.mark->feed ? 0 : p.stored);

		TRY(pipe_read(&p));
		if (p.fd < 0 || is_quiet || clock_ms() > due_ms || p.size - p.stored > largest) {
			TRY(pipe_store(&p, false));
			due_ms = clock_ms() + LONGEST_ROUND_MS;
		}
	}
	return pipe_store(&p, false);
}

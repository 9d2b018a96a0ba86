/* A pipe is copied into an unlinked file, which is then followed like any other. */
#include <unistd.h>

#include "base/temp.h"
#include "ingest/follow/follower.h"
#include "ingest/walk/safe_open.h"

enum {
	STEP = 64 << 10,
	MOST_AT_ONCE = 8 << 20,
	KEPT_HEAD = 1 << 20, /* which tells the format */
	KEPT_BEHIND = 1 << 20,
};

bool is_pipe_argument(const char *path)
{
	struct stat st;

	return names_descriptor(slice_of(path)) ||
	       (!stat(path, &st) && (S_ISFIFO(st.st_mode) || S_ISCHR(st.st_mode)));
}

static int add_spool(struct follower *f, struct pipe *p)
{
	const char *file_name = strcmp(p->path, "-") ? base_name(slice_of(p->path)).ptr : "stdin";
	const char *name = f->visitor.name ? f->visitor.name : file_name;
	AUTO_FREE char *identity = xprintf("name:%s", name);
	int fd = temp_file();
	struct stat st;

	if (fd < 0 || fstat(fd, &st))
		return temp_failed(f->session.err);

	struct track *t = p->track = track_new(f, fd, &st);

	t->is_pipe = true;
	t->path = xstrdup(strcmp(p->path, "-") ? p->path : file_name);
	t->within = xstrdup(file_name);
	t->real_path = xprintf("name:%s", file_name);
	walk_root_copy(&t->origin, &(struct walk_root){ "", "name:", "", "", true });
	track_join(f, t, identity, name, file_name);
	return 0;
}

int pipe_add(struct follower *f, const char *path)
{
	struct pipe p = { path };
	struct stat st;

	p.fd = strcmp(path, "-") ? safe_open(path, TRACK_OPEN_FLAGS)
				 : fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
	if (p.fd < 0 || fstat(p.fd, &st)) {
		report_skipped(&f->visitor, true, "%s: %s", path, safe_open_failure(errno));
		return 0;
	}
	p.is_named = S_ISFIFO(st.st_mode) && !names_descriptor(slice_of(path));
	vec_push(&f->pipes, p);
	return add_spool(f, vec_last(&f->pipes));
}

void pipe_end(struct follower *f, struct pipe *p)
{
	if (p->fd < 0)
		return;
	close(p->fd);
	p->fd = -1;
	p->track->has_ended = p->track->is_unread = true;
	track_due(f, p->track, 0);
}

/* A named pipe waits for its next writer. It never lacks a reader meanwhile. */
static void writer_has_left(struct follower *f, struct pipe *p)
{
	int again = p->is_named ? safe_open(p->path, TRACK_OPEN_FLAGS) : -1;

	if (again < 0) {
		pipe_end(f, p);
		return;
	}
	close(p->fd);
	p->fd = again;
}

static int append(struct follower *f, struct pipe *p, struct slice bytes)
{
	while (bytes.len) {
		ssize_t n = pwrite(p->track->fd, bytes.ptr, bytes.len, (off_t)p->size);

		if (n < 0)
			return temp_failed(f->session.err);
		p->size += (size_t)n;
		bytes = slice_from(bytes, (size_t)n);
	}
	track_due(f, p->track, 0);
	return 0;
}

int pipe_read(struct follower *f, struct pipe *p)
{
	char bytes[STEP];

	for (uint64_t limit = p->size + MOST_AT_ONCE;
	     p->fd >= 0 && p->size < limit && poll(&(struct pollfd){ p->fd, POLLIN }, 1, 0) > 0;) {
		ssize_t n = read(p->fd, bytes, sizeof(bytes));

		if (n > 0) {
			TRY(append(f, p, (struct slice){ bytes, (size_t)n }));
		} else if (!n) {
			writer_has_left(f, p);
			break;
		} else if (errno == EAGAIN) {
			break;
		} else if (errno != EINTR && errno != EPIPE) { /* /dev/kmsg has overwritten some */
			report_skipped(&f->visitor, true, "%s: %s", p->path, strerror(errno));
			pipe_end(f, p);
		}
	}
	return 0;
}

void pipe_trim(struct pipe *p)
{
	const struct bookmark *mark = p->track->mark;
	uint64_t done = mark && mark->feed && !p->track->is_decoded ? mark->feed->read_bytes : 0;
	uint64_t from = MAX(p->released, KEPT_HEAD);

	if (done < from + (uint64_t)2 * KEPT_BEHIND)
		return;
	p->released = done - KEPT_BEHIND;
	fallocate(p->track->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)from,
		  (off_t)(p->released - from));
}

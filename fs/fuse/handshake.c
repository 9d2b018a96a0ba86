/*
 * Unless the reply has FUSE_PARALLEL_DIROPS, the kernel sends one lookup or listing at a time for
 * each directory, and a slow one holds up the rest. libfuse up to 3.16 never sets that flag,
 * whatever the filesystem asks for. So libfuse writes its reply into a pipe, and it gets the flag
 * on the way from there to the kernel.
 */
#include "fs/fuse/handshake.h"

#include <fcntl.h>
#include <linux/fuse.h>
#include <string.h>

#include "base/fd.h"

struct init_reply {
	struct fuse_out_header header;
	struct fuse_init_out body;
	char later_fields[256];
};

static int failed(int cause, struct error *err)
{
	return error_set(err, cause, "FUSE failed: %s", strerror(cause));
}

/* Gives the reply's length. */
static int catch_reply(struct fuse_session *session, const struct fuse_buf *request,
		       struct init_reply *out, struct error *err)
{
	int device = fuse_session_fd(session);
	AUTO_FD saved = dup(device); /* unlike fcntl(), this keeps what TSan knows of the device */
	int ends[2];

	if (saved < 0 || pipe2(ends, O_CLOEXEC | O_NONBLOCK))
		return failed(errno, err);

	AUTO_FD from = ends[0];
	AUTO_FD to = ends[1];

	if (dup3(to, device, O_CLOEXEC) < 0)
		return failed(errno, err);
	fuse_session_process_buf(session, request);
	if (dup3(saved, device, O_CLOEXEC) < 0)
		return failed(errno, err);

	ssize_t len = read(from, out, sizeof(*out));

	return len < 0 ? failed(errno, err) : (int)len;
}

int handshake(struct fuse_session *session, struct error *err)
{
	struct fuse_buf request = { 0 };
	struct init_reply reply = { 0 };
	int got = fuse_session_receive_buf(session, &request);
	int len = got > 0 ? catch_reply(session, &request, &reply, err) : 0;

	free(request.mem);
	TRY(len);
	/* Without a request the session has ended, or a signal came; the loop sees to both. */
	if (got <= 0)
		return 0;
	reply.body.flags |= FUSE_PARALLEL_DIROPS;
	if (write(fuse_session_fd(session), &reply, (size_t)len) < 0 && errno != ENOENT &&
	    errno != ENODEV) /* which say that it is unmounted already */
		return failed(errno, err);
	return 0;
}
